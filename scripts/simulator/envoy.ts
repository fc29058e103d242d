import { POLICY_DOCUMENT } from "../../src/contract/config.ts";
import { type Directives, directivesNotice } from "../../src/contract/envoys.ts";
import { runResult } from "../../src/contract/runs.ts";
import { openDocument, type SignedDocument } from "../../src/contract/signed_document.ts";
import type { ResultKind } from "../../src/contract/stream_kinds.ts";
import { TASK_DOCUMENT, taskOrder, taskResult } from "../../src/contract/task_orders.ts";
import { traitsNotice, traitsWantedNotice } from "../../src/contract/traits.ts";
import { buildReport } from "../../src/envoy/converge/report.ts";
import { Link } from "../../src/envoy/link/link.ts";
import { openPolicy } from "../../src/envoy/policy_keeper.ts";
import { Credentials } from "../../src/envoy/state/credentials.ts";
import type { Identity } from "../../src/envoy/state/folder.ts";
import { DEFAULT_DIRECTIVES } from "../../src/envoy/state/holds.ts";
import type { PendingResult } from "../../src/envoy/state/outbox.ts";
import { sha256 } from "../../src/lib/digest.ts";
import { createLog } from "../../src/lib/log.ts";

const SILENT = createLog({ level: "error", write: () => {} });

/**
 * An envoy with the real link: its own key, certificate, connection and signatures. It verifies
 * policies and tasks as a real one does, and then only pretends to carry them out.
 */
export class SimulatedEnvoy {
  readonly link: Link;
  /** How far its clock is wrong. */
  skewMs = 0;
  /** It has had a check-in answered on its present stream. */
  answered = false;
  policy: { hash: string; serial: number; takenAt: number } | undefined;
  /** The ids of the tasks that it has carried out. */
  readonly tasks = new Set<string>();
  readonly #credentials: Credentials;
  #outbox: PendingResult[] = [];
  #directives: Directives = DEFAULT_DIRECTIVES;
  #lastRunAt = 0;
  #sentAt = 0;

  /** `noteAnswer` is given the time that each check-in took to be answered. */
  constructor(readonly identity: Identity, noteAnswer: (ms: number) => void) {
    const credentials = this.#credentials = new Credentials(identity, () => {});
    const traitsHash = sha256(identity.hostname);
    const link = this.link = new Link({
      credentials,
      outbox: {
        batch: () => this.#outbox.slice(0, 100),
        remove: (done) => this.#outbox = this.#outbox.filter((own) => !done.includes(own)),
      },
      timings: () => this.#directives,
      checkIn: () => {
        this.#sentAt ||= performance.now();
        const policyHash = this.policy?.hash ?? "";
        return { policyHash, lookupsHash: "", traitsHash, lastRunAt: this.#lastRunAt };
      },
      clock: () => Date.now() + this.skewMs,
      log: SILENT,
    });
    link.on("answered", () => {
      if (this.#sentAt > 0) noteAnswer(performance.now() - this.#sentAt);
      [this.answered, this.#sentAt] = [true, 0];
    });
    link.on("lost", () => [this.answered, this.#sentAt] = [false, 0]);
    link.onNotice(directivesNotice, (directives) => this.#directives = directives);
    link.onNotice(traitsWantedNotice, () => {
      const changed = { os: { family: "simulated" }, network: { hostname: identity.hostname } };
      link.notify(traitsNotice, { hash: traitsHash, changed, removed: [] });
    });
    link.onDocument(POLICY_DOCUMENT, (document) => this.#converge(document));
    link.onDocument(TASK_DOCUMENT, (document) => this.#carryOut(document));
  }

  get unsent(): number {
    return this.#outbox.length;
  }

  #converge(document: SignedDocument): void {
    const { policy, hash } = openPolicy(document, this.#credentials, this.policy?.serial);
    const now = this.#lastRunAt = Date.now();
    this.policy = { hash, serial: document.serial, takenAt: now };
    const results = policy.configcrates.flatMap(({ name: configcrate, resources }) =>
      resources.map(({ name, type }, at) => {
        const action = at === 0 ? "updated" as const : "noop" as const;
        return { configcrate, name, type, action, changed: at === 0, duration_ms: 0 };
      })
    );
    const about = { trigger: "policy", policyHash: hash, startedAt: now, finishedAt: now };
    this.#report(runResult, buildReport(results, about));
  }

  #carryOut(document: SignedDocument): void {
    const { identity: { envoyId }, trust: { policy_keys: keys } } = this.#credentials;
    const opened = openDocument(document, { kind: TASK_DOCUMENT, envoyId, keys, leastSerial: 0 });
    const { id } = taskOrder.parse(opened.content);
    if (this.tasks.size === this.tasks.add(id).size) return;
    const silence = { reason: "", stdout: "", stderr: "", truncated: false, durationMs: 0 };
    this.#report(taskResult, { id, status: "complete", exitCode: 0, ...silence });
  }

  #report<T>({ result: kind }: ResultKind<T>, payload: T): void {
    this.#outbox.push({ id: crypto.randomUUID(), kind, json: JSON.stringify(payload) });
    this.link.sendResults();
  }
}
