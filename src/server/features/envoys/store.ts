import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Migrations } from "../../platform/database/migrations.ts";
import { type Envoy, type EnvoyState, INITIAL_STATE } from "./envoy.ts";

export const envoysMigrations: Migrations = {
  owner: "envoys",
  steps: [
    `CREATE TABLE envoys (
       id TEXT PRIMARY KEY,
       hostname TEXT NOT NULL,
       public_key TEXT NOT NULL UNIQUE,
       certificate TEXT NOT NULL,
       certificate_expires_at INTEGER NOT NULL,
       enrolled_at INTEGER NOT NULL,
       last_seen INTEGER,
       last_run_at INTEGER,
       state TEXT NOT NULL DEFAULT '{}'
     ) STRICT;
     CREATE UNIQUE INDEX envoys_by_hostname ON envoys (hostname)
       WHERE state ->> 'revokedAt' IS NULL;`,
  ],
};

export type NewEnvoy =
  & Pick<Envoy, "id" | "hostname" | "publicKey" | "enrolledAt" | "certificateExpiresAt" | "ip">
  & { certificate: string };

const SELECT = `
  SELECT id, hostname, public_key AS publicKey, enrolled_at AS enrolledAt,
         certificate_expires_at AS certificateExpiresAt, last_seen AS lastSeen,
         last_run_at AS lastRunAt, state
    FROM envoys`;

type Row = Envoy & { state: string };

function fromRow({ state, ...columns }: Row): Envoy {
  const unstored = { connected: false, cycleMs: 0, linkProblem: "", refusedOffsetMs: 0 };
  return { ...INITIAL_STATE, ...JSON.parse(state), ...columns, ...unstored };
}

export function loadEnvoys(db: Reader): Envoy[] {
  return db.all<Row>(`${SELECT} ORDER BY enrolled_at`).map(fromRow);
}

export function insertEnvoy(tx: Tx, envoy: NewEnvoy): Envoy {
  tx.run(
    `INSERT INTO envoys
       (id, hostname, public_key, certificate, certificate_expires_at, enrolled_at, state)
     VALUES (?, ?, ?, ?, ?, ?, ?)`,
    envoy.id,
    envoy.hostname,
    envoy.publicKey,
    envoy.certificate,
    envoy.certificateExpiresAt,
    envoy.enrolledAt,
    JSON.stringify({ ip: envoy.ip }),
  );
  return fromRow(tx.get<Row>(`${SELECT} WHERE id = ?`, envoy.id)!);
}

/** A `null` removes its key, which then reads as its initial value. */
export function patchState(tx: Tx, id: string, changes: Partial<EnvoyState>): void {
  tx.run(
    "UPDATE envoys SET state = json_patch(state, ?) WHERE id = ?",
    JSON.stringify(changes),
    id,
  );
}

export type Times = Pick<Envoy, "lastSeen" | "lastRunAt">;

export function saveTimes(tx: Tx, { id, lastSeen, lastRunAt }: Times & { id: string }): void {
  tx.run("UPDATE envoys SET last_seen = ?, last_run_at = ? WHERE id = ?", lastSeen, lastRunAt, id);
}

export function certificateOf(db: Reader, id: string): string {
  return db.get<{ certificate: string }>("SELECT certificate FROM envoys WHERE id = ?", id)!
    .certificate;
}

export type Renewal = Pick<NewEnvoy, "certificate" | "certificateExpiresAt">;

export function saveCertificate(tx: Tx, id: string, renewal: Renewal): void {
  const sql = "UPDATE envoys SET certificate = ?, certificate_expires_at = ? WHERE id = ?";
  tx.run(sql, renewal.certificate, renewal.certificateExpiresAt, id);
}
