import { Buffer } from "node:buffer";
import { join, resolve } from "node:path";
import { z } from "zod/v4";
import { directivesNotice, pause } from "../../contract/envoys.ts";
import { runReport } from "../../contract/runs.ts";
import { storedDocument } from "../../contract/signed_document.ts";
import { errorCode, MusterError } from "../../lib/errors.ts";
import { JsonFile } from "../../lib/json_file.ts";
import { lockHolder, tryLock } from "../../lib/lock_file.ts";
import { KEY_BYTES, newKey } from "../../lib/sealing.ts";
import { sleep } from "../../lib/timers.ts";

const identity = z.object({
  format: z.literal(1),
  envoyId: z.string(),
  hostname: z.string(),
  key: z.string(),
  certificate: z.string(),
  trust: storedDocument,
  /** The host that it enrolled through, the trust bundle that it got then, and that one's server. */
  enrolledVia: z.object({
    host: z.string(),
    trustVersion: z.number(),
    server: z.string().optional(),
  }),
  claims: z.array(z.string()),
  /** Only once a bolt of a spanner has sent it on to another. */
  moved: z.object({
    /** Of the last order that it followed. */
    serial: z.number(),
    /** Fingerprints of the CAs of those bolts. */
    formerCas: z.array(z.string()),
    /** These open the cached policy alone, until the new bolt has sent its own. */
    formerPolicyKeys: z.array(z.string()),
  }).optional(),
  revoked: z.boolean(),
});
export type Identity = z.output<typeof identity>;

/** A policy, and in the same write the sealed documents of its inputs. */
const cachedPolicy = storedDocument.extend({
  inputs: z.base64().optional(),
  era: z.number().optional(),
});

const liveStatus = z.object({
  connected: z.boolean(),
  linkProblem: z.string(),
  policyProblem: z.string(),
});
export type LiveStatus = z.output<typeof liveStatus>;

/** Everything that an envoy keeps. Only its owner can enter the folder. */
export class StateFolder {
  readonly path: string;

  constructor(path: string) {
    this.path = resolve(path);
  }

  get identity(): JsonFile<Identity> {
    return this.file("identity.json", identity);
  }

  /** A key is saved before it is sent, so that an enrolment that is cut short can be repeated. */
  get pendingKey(): JsonFile<string> {
    return this.file("pending-key.json", z.string());
  }

  get policy(): JsonFile<z.output<typeof cachedPolicy>> {
    return this.file("policy.json", cachedPolicy);
  }

  /** Seals secrets and snapshots, so that no copy or search of one file shows them. */
  sealingKey(): Buffer {
    const file = this.file("sealing-key.json", z.hex().length(2 * KEY_BYTES));
    let key = file.readIfSound();
    if (!key) file.write(key = newKey().toString("hex"));
    return Buffer.from(key, "hex");
  }

  get directives(): JsonFile<z.output<typeof directivesNotice.schema>> {
    return this.file("directives.json", directivesNotice.schema);
  }

  /** When a server last answered a check-in, give or take a few minutes. */
  get lastContact(): JsonFile<number> {
    return this.file("last-contact.json", z.number());
  }

  get pause(): JsonFile<z.output<typeof pause>> {
    return this.file("pause.json", pause);
  }

  get lastRun(): JsonFile<z.output<typeof runReport>> {
    return this.file("last-run.json", runReport);
  }

  /** What the running envoy has to tell the `status` command. */
  get liveStatus(): JsonFile<LiveStatus> {
    return this.file("status.json", liveStatus);
  }

  /** Left by `once` for the running envoy, which removes it when the run has ended. */
  get runRequest(): JsonFile<true> {
    return this.file("run-request.json", z.literal(true));
  }

  file<T>(name: string, schema: z.ZodType<T>): JsonFile<T> {
    return new JsonFile(this.at(name), schema);
  }

  at(name: string): string {
    return join(this.path, name);
  }

  create(): void {
    try {
      Deno.mkdirSync(this.path, { recursive: true });
      if (Deno.build.os !== "windows") Deno.chmodSync(this.path, 0o700);
    } catch (cause) {
      if (!/^(EACCES|EPERM)$/.test(errorCode(cause) ?? "")) throw cause;
      throw new MusterError("forbidden", `cannot write to ${this.path}`, {
        hint: "Run this as root, or give another --state-dir.",
      });
    }
  }

  requireIdentity(): Identity {
    const found = this.identity.read();
    if (found) return found;
    throw new MusterError("notFound", `no envoy is enrolled in ${this.path}`, {
      hint: 'Run "muster-envoy enroll", or give the right --state-dir.',
    });
  }

  /** The process that is acting as this envoy, if one is. */
  runningProcess(): number | undefined {
    return lockHolder(this.at("envoy.lock"));
  }

  /** Only one process may act as this envoy. It waits a moment for one that is leaving. */
  async lock(): Promise<Disposable> {
    for (let attempt = 0; attempt < 20; attempt++) {
      const lock = tryLock(this.at("envoy.lock"));
      if (lock) return lock;
      await sleep(50);
    }
    const holder = this.runningProcess();
    throw new MusterError(
      "conflict",
      `another envoy, process ${holder}, is running on ${this.path}`,
    );
  }
}
