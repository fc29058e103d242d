/** Running Litestream, which must be of version 0.5. */
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { writeAtomic } from "../../../../lib/atomic_file.ts";
import { timestamp } from "../../../../lib/clock.ts";
import { DAY, MINUTE, SECOND } from "../../../../lib/duration.ts";
import { MusterError } from "../../../../lib/errors.ts";
import { runProgram, signalGroup } from "../../../../lib/process.ts";
import { untilAborted } from "../../../../lib/shutdown.ts";
import { clip } from "../../../../lib/text.ts";
import { settlesWithin } from "../../../../lib/timers.ts";
import type { Settings } from "../../../platform/settings/schema.ts";
import type { Site } from "./store.ts";

const SOCKET = "control.sock";
const CONFIG = ["-config", "config.yml", "-no-expand-env"];
const PASSED_ON = /^(PATH|TMPDIR|SSL_CERT_(FILE|DIR)|(HTTPS?|NO)_PROXY)$/i;
/** Ends the program when its standard input closes, so that it cannot outlive a killed server. */
const TETHER = 'exec 3<&0; (cat <&3; kill 0) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-';

/** Throws, saying how to install it, unless it is on `PATH`. */
export function findLitestream(): string {
  const found = (Deno.env.get("PATH") ?? "").split(delimiter).filter((own) => own.startsWith("/"))
    .map((folder) => join(folder, "litestream")).find((path) => existsSync(path));
  if (found) return found;
  throw new MusterError("unavailable", "litestream is not on the PATH", {
    hint:
      'Install version 0.5, from litestream.io or with "conda install -c conda-forge litestream".',
  });
}

export class Litestream {
  readonly #program = findLitestream();

  /** `folder` is for its settings and its socket. */
  constructor(
    private readonly site: Site,
    private readonly database: string,
    private readonly folder: string,
  ) {
    Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
  }

  /** Replicates until `signal` aborts. Throws if Litestream ends before that. */
  async replicate(
    { retention, sync_interval }: Pick<Settings["backup"], "retention" | "sync_interval">,
    { signal, complain }: { signal: AbortSignal; complain(message: string): void },
  ): Promise<void> {
    this.#configure({ "sync-interval": `${sync_interval}ms` }, {
      socket: { enabled: true, path: SOCKET },
      snapshot: { interval: `${Math.min(DAY, retention / 2)}ms`, retention: `${retention}ms` },
      "shutdown-sync-timeout": "5s",
    });
    const child = this.#start(["replicate", ...CONFIG], complain);
    await Promise.race([child.ended, untilAborted(signal)]);
    await child.stop();
    if (!signal.aborted) throw new Error(`Litestream ended: ${child.lastWords()}`);
  }

  /** Whether it has got as far as taking requests. */
  get listening(): boolean {
    return existsSync(join(this.folder, SOCKET));
  }

  /** Returns once the replica holds all that has been committed. */
  async sync(signal: AbortSignal): Promise<void> {
    const args = ["sync", "-wait", "-timeout", "60", "-socket", SOCKET, this.database];
    const { exitCode, stdout, stderr } = await runProgram(this.#program, args, {
      cwd: this.folder,
      timeoutMs: 2 * MINUTE,
      signal,
    });
    const said = stdout + stderr;
    if (exitCode !== 0) throw new Error(clip(/error="(.*)"/.exec(said)?.[1] ?? said.trim(), 500));
  }

  /** Makes the database as it was at a time, or else as it last was. */
  async restore(at: number | undefined): Promise<void> {
    this.#configure({}, {});
    const when = at === undefined ? [] : ["-timestamp", timestamp(at)];
    const child = this.#start(["restore", ...CONFIG, ...when, this.database], () => {});
    const code = await child.ended;
    await child.stop();
    if (code === 0) return;
    throw new MusterError(
      "invalid",
      `Litestream could not restore the database: ${child.lastWords()}`,
    );
  }

  #configure(replica: object, more: object): void {
    const { site } = this;
    const where = "folder" in site ? { type: "file", path: join(site.folder, "db") } : {
      type: "s3",
      bucket: site.bucket,
      path: `${site.prefix}db`,
      region: site.region,
      ...site.endpoint && { endpoint: site.endpoint, "force-path-style": true },
    };
    const dbs = [{ path: this.database, replica: { ...where, ...replica } }];
    const config = { logging: { type: "json", level: "warn" }, dbs, ...more };
    writeAtomic(join(this.folder, "config.yml"), JSON.stringify(config));
    if (this.listening) Deno.removeSync(join(this.folder, SOCKET));
  }

  #start(
    args: string[],
    complain: (message: string) => void,
  ): { ended: Promise<number | null>; stop(): Promise<void>; lastWords(): string } {
    const child = spawn("/bin/sh", ["-c", TETHER, "sh", this.#program, ...args], {
      cwd: this.folder,
      env: this.#environment(),
      detached: true,
    });
    let last = "it said nothing";
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on("line", (line) => complain(last = clip(messageIn(line), 500)));
    }
    const ended = new Promise<number | null>((resolve) => {
      child.once("close", resolve).once("error", ({ message }) => resolve((last = message, null)));
    });
    return {
      ended,
      lastWords: () => last,
      async stop(): Promise<void> {
        child.stdin.on("error", () => {}).end();
        if (!await settlesWithin(ended, 10 * SECOND)) signalGroup(child.pid, "SIGKILL");
        await ended;
      },
    };
  }

  /** Only what it needs, so that it looks for no other credentials, and asks no metadata service. */
  #environment(): Record<string, string | undefined> {
    const own = Object.entries(Deno.env.toObject()).filter(([name]) => PASSED_ON.test(name));
    const keys = "folder" in this.site ? undefined : this.site;
    return {
      ...Object.fromEntries(own),
      HOME: this.folder,
      AWS_EC2_METADATA_DISABLED: "true",
      AWS_ACCESS_KEY_ID: keys?.accessKeyId,
      AWS_SECRET_ACCESS_KEY: keys?.secretAccessKey,
      AWS_SESSION_TOKEN: keys?.sessionToken,
    };
  }
}

function messageIn(line: string): string {
  try {
    const { msg, error } = JSON.parse(line);
    return [msg, error].filter(Boolean).join(": ");
  } catch {
    return line;
  }
}
