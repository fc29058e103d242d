import type { RolloutProgress, RolloutState } from "../../../../contract/config_rollout.ts";
import type { Reader } from "../../../platform/database/connection.ts";
import type { Tx } from "../../../platform/database/database.ts";

/** How one version reaches its envoys. */
export interface Rollout {
  version: number;
  base_version: number;
  origin: string;
  state: RolloutState;
  started_at: string;
  /** Whether its first wave is of canaries. */
  canary: 0 | 1;
  batch: number | null;
  timeout_ms: number;
  /** The one under way, or the last that there was. 0 if it is not staged. */
  wave: number;
  deadline: number | null;
}

/** An envoy that the latest rollout affects. */
export interface Member {
  envoy_id: string;
  /** Its last run before the rollout had failures. */
  was_failing: 0 | 1;
  /** The wave that it was given the version in, if that was in one. */
  wave: number | null;
}

const COLUMNS =
  "version, base_version, origin, state, started_at, canary, batch, timeout_ms, wave, deadline";

/** The latest rollout, unless a later version has closed it. */
export function loadOpenRollout(db: Reader): { rollout: Rollout; members: Member[] } | undefined {
  const rollout = db.get<Rollout>(
    `SELECT ${COLUMNS} FROM config_rollouts WHERE last_progress IS NULL`,
  );
  return rollout && { rollout, members: db.all("SELECT * FROM config_rollout_envoys") };
}

export function insertRollout(tx: Tx, rollout: Rollout, members: readonly Member[]): void {
  const values = COLUMNS.split(", ").map((column) => rollout[column as keyof Rollout]);
  tx.run(`INSERT INTO config_rollouts VALUES (${values.map(() => "?")}, NULL)`, ...values);
  tx.run(
    `INSERT INTO config_rollout_envoys
     SELECT value ->> 'envoy_id', value ->> 'was_failing', value ->> 'wave' FROM json_each(?)`,
    JSON.stringify(members),
  );
}

export function saveStage(tx: Tx, { version, state, wave, deadline }: Rollout): void {
  const sql = "UPDATE config_rollouts SET state = ?, wave = ?, deadline = ? WHERE version = ?";
  tx.run(sql, state, wave, deadline, version);
}

export function admitToWave(tx: Tx, wave: number, envoyIds: readonly string[]): void {
  tx.run(
    "UPDATE config_rollout_envoys SET wave = ? WHERE envoy_id IN (SELECT value FROM json_each(?))",
    wave,
    JSON.stringify(envoyIds),
  );
}

/** Keeps how a rollout stood at its end, and forgets its envoys. */
export function closeRollout(tx: Tx, last: RolloutProgress): void {
  const sql = "UPDATE config_rollouts SET state = ?, last_progress = ? WHERE version = ?";
  tx.run(sql, last.state, JSON.stringify(last), last.version);
  tx.run("DELETE FROM config_rollout_envoys");
}

/** The last word on the closed rollout that was under way at a version. */
export function closedProgress(db: Reader, version: number): RolloutProgress | undefined {
  const row = db.get<{ last_progress: string | null }>(
    "SELECT last_progress FROM config_rollouts WHERE version <= ? ORDER BY version DESC LIMIT 1",
    version,
  );
  return row?.last_progress ? JSON.parse(row.last_progress) : undefined;
}

/** The same, of the last publish or reload. */
export function lastClosedProgress(db: Reader): RolloutProgress | undefined {
  const last = db.get<{ version: number }>(
    "SELECT version FROM config_versions WHERE kind != 'rollback' ORDER BY version DESC LIMIT 1",
  );
  return last && closedProgress(db, last.version);
}

export function isRollback(db: Reader, version: number): boolean {
  const sql = "SELECT 1 FROM config_versions WHERE version = ? AND kind = 'rollback'";
  return db.get(sql, version) !== undefined;
}

/** Whether it is staged, and waits for an operator. */
export function isHalted({ state, deadline }: Rollout): boolean {
  return state === "staging" && deadline === null;
}
