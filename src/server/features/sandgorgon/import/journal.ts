/**
 * A large import in one transaction would hold up every check-in. So its changes are written down
 * in batches, one small transaction decides that they count, and they are then applied in batches.
 * After a crash, those that count are finished and any others are dropped, with their passwords.
 */
import { nextTurn, slicer } from "../../../../lib/timers.ts";
import type { Actor } from "../../../platform/caller.ts";
import type { Tx } from "../../../platform/database/database.ts";
import type { Deps } from "../deps.ts";
import type { Lifecycle } from "../lifecycle.ts";
import { dropOwnPassword, type NewSecret } from "../passwords.ts";
import { type AssetRecord, type Changes, newRecord } from "../record.ts";
import { assetWithId, saveAsset } from "../store.ts";

const BATCH = 250;

export interface Change {
  id: string;
  serial: string;
  fields: Changes;
  secret?: NewSecret;
}

/** It has the path of a new password, and never the password. */
type Noted = Omit<Change, "secret"> & { secretPath?: string };

type JournalDeps = Pick<Deps, "db" | "secretBackend" | "clock"> & { lifecycle: Lifecycle };

/** The passwords come last, so that none is stored of which a restart would not know. */
export async function writeDown(
  { db, secretBackend }: JournalDeps,
  changes: Change[],
): Promise<void> {
  for (let at = 0; at < changes.length; at += BATCH, await nextTurn()) {
    const batch = changes.slice(at, at + BATCH).map(({ id, serial, fields, secret }): Noted => (
      { id, serial, fields, secretPath: secret?.path }
    ));
    db.write((tx) =>
      tx.run("INSERT INTO asset_import_batches VALUES (NULL, ?)", JSON.stringify(batch))
    );
  }
  const pause = slicer();
  for (const { path, value } of changes.flatMap(({ secret }) => secret ?? [])) {
    await secretBackend.write(path, value).then(pause);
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
  // A store that is locked or away keeps its passwords, rather than hold up every change of an asset.
  for (let reachable = true;; await nextTurn()) {
    const batch = db.get<{ id: number; changes: string }>(
      "SELECT * FROM asset_import_batches ORDER BY id LIMIT 1",
    );
    if (!batch) break;
    const changes: Noted[] = JSON.parse(batch.changes);
    for (const path of decision ? [] : changes.flatMap(({ secretPath }) => secretPath ?? [])) {
      reachable &&= await secretBackend.remove(path).then(pause).then(() => true, () => false);
    }
    const replaced: AssetRecord[] = [];
    db.write((tx) => {
      tx.run("DELETE FROM asset_import_batches WHERE id = ?", batch.id);
      if (!decision) return;
      const by = { name: decision.actor, source: "" };
      for (const { id, serial, fields } of changes) {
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
