import { Buffer } from "node:buffer";
import { join } from "node:path";
import type { ReplicaStatus } from "../../../../contract/backup.ts";
import { type Clock, timestampOrNull } from "../../../../lib/clock.ts";
import { MINUTE, SECOND } from "../../../../lib/duration.ts";
import { describeError, MusterError } from "../../../../lib/errors.ts";
import type { Log } from "../../../../lib/log.ts";
import type { Signer } from "../../../../lib/signing.ts";
import { backoff, sleep } from "../../../../lib/timers.ts";
import type { Database } from "../../../platform/database/database.ts";
import type { Holdings } from "../../../platform/holdings.ts";
import type { Settings } from "../../../platform/settings/schema.ts";
import { Kit } from "./kit.ts";
import { findLitestream, Litestream } from "./litestream.ts";
import { openStore, type Site, siteOf } from "./store.ts";

interface Deps {
  root: string;
  db: Database;
  holdings: Holdings;
  settings: Settings["backup"] & { url: string };
  /** This server's own key. */
  signer: Signer;
  clock: Clock;
  log: Log;
}

const RETRY = { firstMs: SECOND, longestMs: 30 * SECOND };
/** Asking Litestream how far it has come starts a process, so it is done no oftener than this. */
const PROBE_MS = 2 * SECOND;
/** Files that change with no audit entry, such as `server.yaml`, are noticed within this. */
const LOOK_MS = 30 * SECOND;

/** Keeps Litestream running and the files beside its replica current, and knows how both stand. */
export class Replica {
  readonly #kit: Kit | undefined;
  /** By the work that has it. */
  readonly #problems = new Map<string, string>();
  #litestream: Litestream | undefined;
  #synced: { commits: number; at: number } | undefined;
  #filesSynced: { commits: number; at: number } | undefined;
  readonly #startedAt: number;

  constructor(private readonly deps: Deps) {
    const { recovery_recipient: recipient, retention: retentionMs } = deps.settings;
    this.#kit = recipient ? new Kit({ ...deps, recipient, retentionMs }) : undefined;
    this.#startedAt = deps.clock();
  }

  status(): ReplicaStatus {
    const { db, settings, clock } = this.deps;
    const current = this.#synced?.commits === db.commits.all;
    const unkeyed = !this.#kit && "the replica is of no use without the server's keys. Run " +
        '"muster backup keygen", and set backup.recovery_recipient.';
    return {
      url: settings.url,
      running: this.#litestream !== undefined,
      lag_seconds: current
        ? 0
        : Math.ceil((clock() - (this.#synced?.at ?? this.#startedAt)) / SECOND),
      synced_at: timestampOrNull(this.#synced?.at ?? null),
      files: this.#kit?.files ?? 0,
      files_synced_at: timestampOrNull(this.#filesSynced?.at ?? null),
      problem: this.#problems.values().next().value ?? (unkeyed || ""),
    };
  }

  async run(signal: AbortSignal): Promise<void> {
    let site: Site | undefined;
    for (let attempt = 0; !site && !signal.aborted; attempt++) {
      site = await this.#attempt("claim", signal, () => this.#claim(signal));
      if (!site) await sleep(backoff(attempt, RETRY), signal);
    }
    if (!site) return;
    await Promise.all([
      this.#supervise(site, signal),
      this.#watchLag(signal),
      this.#keepFiles(site, signal),
    ]);
  }

  /** A new server that is pointed at another's replica must not write over it. */
  async #claim(signal: AbortSignal): Promise<Site> {
    const { settings, signer: { publicKey } } = this.deps;
    findLitestream();
    const site = siteOf(settings);
    const store = openStore(site, signal);
    const owner = await store.get("owner");
    if (!owner) await store.put("owner", Buffer.from(publicKey));
    else if (Buffer.from(owner).toString() !== publicKey) {
      throw new MusterError("conflict", `${settings.url} holds the replica of another server`, {
        hint: 'Give this one its own backup.url, or become that one with "muster backup restore".',
      });
    }
    return site;
  }

  async #supervise(site: Site, signal: AbortSignal): Promise<void> {
    const { root, db, settings, clock, log } = this.deps;
    let last = "";
    const complain = (message: string): void => {
      if (message !== last) log.warn("Litestream has trouble", { said: last = message });
    };
    for (let failures = 0; !signal.aborted; await sleep(backoff(failures++, RETRY), signal)) {
      const began = clock();
      await this.#attempt("database", signal, () => {
        this.#litestream = new Litestream(site, db.path, join(root, ".litestream"));
        return this.#litestream.replicate(settings, { signal, complain });
      });
      this.#litestream = undefined;
      if (clock() - began > MINUTE) failures = 0;
    }
  }

  async #watchLag(signal: AbortSignal): Promise<void> {
    const { db, settings, clock } = this.deps;
    while (!signal.aborted) {
      const [litestream, now] = [this.#litestream, { commits: db.commits.all, at: clock() }];
      if (now.commits === this.#synced?.commits && !this.#problems.has("database")) {
        this.#synced = now;
      } else if (litestream?.listening) {
        await this.#attempt("database", signal, async () => {
          await litestream.sync(signal);
          this.#synced = now;
        });
      }
      await sleep(Math.max(PROBE_MS, settings.sync_interval), signal);
    }
  }

  async #keepFiles(site: Site, signal: AbortSignal): Promise<void> {
    const { db, settings, clock } = this.deps;
    const kit = this.#kit;
    if (!kit) return;
    const sync = async (limit: AbortSignal): Promise<void> => {
      const [last, now] = [this.#filesSynced, { commits: db.commits.major, at: clock() }];
      if (now.commits === last?.commits && now.at - last.at < LOOK_MS) return;
      await this.#attempt("files", limit, async () => {
        await kit.sync(openStore(site, limit));
        this.#filesSynced = now;
      });
    };
    for (; !signal.aborted; await sleep(Math.max(SECOND, settings.sync_interval), signal)) {
      await sync(signal);
    }
    await sync(AbortSignal.timeout(5 * SECOND));
  }

  /** Notes a failure, and logs it if it is a new one. */
  async #attempt<T>(
    what: string,
    signal: AbortSignal,
    work: () => Promise<T>,
  ): Promise<T | undefined> {
    try {
      const result = await work();
      this.#problems.delete(what);
      return result;
    } catch (error) {
      if (signal.aborted) return undefined;
      const hinted = error instanceof MusterError && error.hint;
      const remedy = ". Check the backup settings, and that the storage is up.";
      const problem = hinted
        ? describeError(error)
        : describeError(error).replace(/\.$/, "") + remedy;
      if (!this.#problems.has(what)) this.deps.log.error("replication failed", { problem });
      this.#problems.set(what, problem);
    }
  }
}
