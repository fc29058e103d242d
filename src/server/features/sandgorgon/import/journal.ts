/**
 * A large import in one transaction would hold up every check-in. So its changes are written down
 * in batches, one small transaction decides that they count, and they are then applied in batches.
 * After a crash, those that count are finished and any others are dropped.
 */
import { nextTurn, slicer } from "../../../../lib/timers.ts";
import type { Actor } from "../../../platform/caller.ts";
import type { Tx } from "../../../platform/database/database.ts";
import type { Deps } from "../deps.ts";
import type { Lifecycle } from "../lifecycle.ts";
import { dropOwnPassword } from "../passwords.ts";
import { type AssetRecord, type Changes, newRecord } from "../record.ts";
import { assetWithId, saveAsset } from "../store.ts";

const BATCH = 250;

export interface Change {
  id: string;
  serial: string;
  fields: Changes;
}

type JournalDeps = Pick<Deps, "db" | "secretBackend" | "clock"> & { lifecycle: Lifecycle };

export async function writeDown({ db }: JournalDeps, changes: Change[]): Promise<void> {
  for (let at = 0; at < changes.length; at += BATCH, await nextTurn()) {
    const batch = changes.slice(at, at + BATCH).map(({ id, serial, fields }) => ({
      id,
      serial,
      fields,
    }));
    db.write((tx) =>
      tx.run("INSERT INTO asset_import_batches VALUES (NULL, ?)", JSON.stringify(batch))
    );
  }
}

export function decide(tx: Tx, by: Actor, source: string): void {
  tx.run("INSERT INTO asset_import_decision VALUES (?, ?)", by.name, source);
}

export async function finishImport(
  { db, lifecycle, secretBackend, clock }: JournalDeps,
): Promise<void> {
  const decision = db.get<{ actor: string; source: string }>("SELECT * FROM asset_import_decision");
  const pause = slicer();
  for (;; await nextTurn()) {
    const batch = db.get<{ id: number; changes: string }>(
      "SELECT * FROM asset_import_batches ORDER BY id LIMIT 1",
    );
    if (!batch) break;
    const replaced: AssetRecord[] = [];
    db.write((tx) => {
      tx.run("DELETE FROM asset_import_batches WHERE id = ?", batch.id);
      if (!decision) return;
      const by = { name: decision.actor, source: "" };
      for (const { id, serial, fields } of JSON.parse(batch.changes) as Change[]) {
        const stored = assetWithId(tx, id);
        const asset = { ...stored ?? newRecord(serial, clock(), id), ...fields };
        saveAsset(tx, asset);
        if (stored && fields.bmc_secret) replaced.push(stored);
        lifecycle.note(
          tx,
          asset,
          stored
            ? {
              type: "updated",
              by,
              message: `Changed ${Object.keys(fields).join(", ")} from ${decision.source}`,
            }
            : { type: "created", by, message: `Imported from ${decision.source}`, to: "imported" },
        );
      }
    });
    for (const asset of replaced) await dropOwnPassword(secretBackend, asset).then(pause);
  }
  if (decision) db.write((tx) => tx.run("DELETE FROM asset_import_decision"));
}
