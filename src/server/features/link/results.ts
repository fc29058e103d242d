import { setImmediate } from "node:timers";
import type { Result } from "../../../contract/gen/agent_pb.ts";
import type { ResultKind } from "../../../contract/stream_kinds.ts";
import { MIB } from "../../../lib/bytes.ts";
import { describeError, errorCode, MusterError } from "../../../lib/errors.ts";
import { clip } from "../../../lib/text.ts";
import { nextTurn } from "../../../lib/timers.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Migrations } from "../../platform/database/migrations.ts";
import type { Envoy } from "../envoys/mod.ts";
import { shed } from "./gate.ts";
import type { LinkDeps } from "./link.ts";
import type { Meters } from "./meters.ts";
import type { Session } from "./session.ts";

export const linkMigrations: Migrations = {
  owner: "link",
  steps: [
    `CREATE TABLE committed_results (
       envoy_id TEXT PRIMARY KEY REFERENCES envoys,
       ids TEXT NOT NULL
     ) STRICT;
     CREATE TABLE held_results (
       seq INTEGER PRIMARY KEY,
       envoy_id TEXT NOT NULL REFERENCES envoys,
       kind TEXT NOT NULL,
       json TEXT NOT NULL
     ) STRICT;
     CREATE INDEX held_results_by_envoy ON held_results (envoy_id);`,
  ],
};

export type ResultHandler<T> = (tx: Tx, envoy: Envoy, payload: T) => void;

/** How many envoys' batches share a transaction, and so a sync of the disk. */
const PER_COMMIT = { batches: 500, bytes: 2 * MIB };
const USUAL_WAITING = 2048;
/** The most that is held for one envoy, of kinds that this version does not know. */
const HELD = { results: 10_000, bytes: 64 * MIB };

/**
 * Commits envoys' results exactly once. An envoy sends its next batch only after the last was
 * acknowledged, so anything that it sends again was in that last one, whose ids are stored.
 */
export class ResultIntake {
  readonly #handlers = new Map<string, ResultHandler<unknown>>();
  readonly #queue: { session: Session; results: Result[]; arrived: number }[] = [];

  constructor(private readonly deps: LinkDeps & { meters: Meters }) {}

  on<T>({ result, schema }: ResultKind<T>, handler: ResultHandler<T>): void {
    this.#handlers.set(result, (tx, envoy, json) => handler(tx, envoy, schema.parse(json)));
  }

  /** Throws a 429 if too many are waiting. The envoy keeps these, and sends them again. */
  accept(session: Session, results: Result[]): void {
    const { settings, meters } = this.deps;
    if (this.#queue.length >= (settings.checkin.report_max_concurrent || USUAL_WAITING)) {
      meters.results.shed++;
      throw shed("it is at checkin.report_max_concurrent");
    }
    const waiting = this.#queue.push({ session, results, arrived: performance.now() });
    if (waiting === 1) setImmediate(() => this.#commit());
  }

  /** Handles what an older server held for an envoy, because it did not know the kind. */
  releaseHeld(envoy: Envoy): void {
    const sql = "SELECT seq, kind, json FROM held_results WHERE envoy_id = ? AND kind IN " +
      "(SELECT value FROM json_each(?)) ORDER BY seq";
    const known = JSON.stringify([...this.#handlers.keys()]);
    const held = this.deps.db.all<{ seq: number; kind: string; json: string }>(
      sql,
      envoy.id,
      known,
    );
    if (held.length === 0) return;
    this.deps.db.write((tx) => {
      for (const result of held) {
        this.#apply(envoy, result);
        tx.run("DELETE FROM held_results WHERE seq = ?", result.seq);
      }
    });
  }

  #commit(): void {
    const { meters } = this.deps;
    // What came on a stream that has since ended will come again.
    const batches = this.#queue.splice(0, this.#dueCount()).filter(({ session }) => session.open);
    if (this.#queue.length > 0) void nextTurn().then(() => this.#commit());
    if (batches.length === 0) return;
    try {
      this.deps.db.write((tx) => {
        for (const { session, results } of batches) this.#store(tx, session.envoy, results);
      });
      meters.results.ok += batches.length;
      for (const { session, arrived } of batches) {
        session.send({ case: "resultsCommitted", value: {} });
        meters.noteCommit(performance.now() - arrived);
      }
    } catch (error) {
      meters.results.error += batches.length;
      this.deps.log.error("could not store results; the envoys keep them", { error });
      const reason = new MusterError("unavailable", "the server could not store results");
      for (const { session } of batches) session.end(reason);
    }
  }

  /** A transaction holds the main thread, so large results get one to themselves. */
  #dueCount(): number {
    let bytes = 0;
    const last = this.#queue.findIndex(({ results }, at) => {
      bytes += results.reduce((sum, { json }) => sum + json.length, 0);
      return bytes >= PER_COMMIT.bytes || at + 1 >= PER_COMMIT.batches;
    });
    return last < 0 ? this.#queue.length : last + 1;
  }

  #store(tx: Tx, envoy: Envoy, results: Result[]): void {
    const last = tx.get<{ ids: string }>(
      "SELECT ids FROM committed_results WHERE envoy_id = ?",
      envoy.id,
    );
    const committed = new Set<string>(JSON.parse(last?.ids ?? "[]"));
    for (const result of results) if (!committed.has(result.id)) this.#apply(envoy, result);
    const ids = JSON.stringify(results.map(({ id }) => id));
    tx.run("INSERT OR REPLACE INTO committed_results VALUES (?, ?)", envoy.id, ids);
  }

  /** A result that can never be stored is dropped, or it would hold up all those behind it. */
  #apply(envoy: Envoy, { kind, json }: Pick<Result, "kind" | "json">): void {
    try {
      const handler = this.#handlers.get(kind);
      this.deps.db.write((tx) =>
        handler ? handler(tx, envoy, JSON.parse(json)) : hold(tx, envoy, { kind, json })
      );
    } catch (error) {
      const message = describeError(error);
      if (errorCode(error) === "ERR_SQLITE_ERROR" && !/constraint/i.test(message)) throw error;
      const fields = { hostname: envoy.hostname, kind: clip(kind, 64), error: clip(message, 500) };
      this.deps.log.warn("dropped a result that cannot be stored", fields);
    }
  }
}

/** Keeps a newer envoy's result until the server has been upgraded. */
function hold(tx: Tx, { id }: Envoy, { kind, json }: Pick<Result, "kind" | "json">): void {
  const { results, bytes } = tx.get<typeof HELD>(
    `SELECT count(*) AS results, total(octet_length(kind) + octet_length(json)) AS bytes
       FROM held_results WHERE envoy_id = ?`,
    id,
  )!;
  if (results >= HELD.results || bytes >= HELD.bytes) {
    throw new Error("this version does not know that kind, and can hold no more of them");
  }
  tx.run("INSERT INTO held_results VALUES (NULL, ?, ?, ?)", id, kind, json);
}
