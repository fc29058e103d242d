/** Changes what is recorded of assets, one change at a time. */
import type { AssetFields } from "../../../contract/sandgorgon_assets.ts";
import { MusterError } from "../../../lib/errors.ts";
import { SerialQueue } from "../../../lib/serial_queue.ts";
import type { Actor } from "../../platform/caller.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Deps } from "./deps.ts";
import { finishImport } from "./import/journal.ts";
import type { Lifecycle } from "./lifecycle.ts";
import { dropOwnPassword, setPasswordAside } from "./passwords.ts";
import { type AssetRecord, type Changes, changesTo } from "./record.ts";
import { assetWithId, assetWithMac, assetWithSerial, saveAsset } from "./store.ts";

/** Work that is under way relies on all other fields. */
const LABELS = ["manufacturer", "model", "location", "tags"];

/** Throws a 409 for a change that would send work under way to another machine. */
export function requireChangeable({ serial, state, work }: AssetRecord, changes: Changes): void {
  const held = work && Object.keys(changes).find((name) => !LABELS.includes(name));
  if (held) {
    throw new MusterError("conflict", `"${held}" cannot change while ${serial} is ${state}`);
  }
}

interface Edit<T> {
  /** It may be one that is not stored yet. */
  find(): AssetRecord;
  fields: AssetFields;
  by: Actor;
  /** Commits with the change, and may throw to undo it. */
  finish(tx: Tx, asset: AssetRecord): T;
}

export class Editor {
  readonly #queue = new SerialQueue();

  constructor(private readonly deps: Deps & { lifecycle: Lifecycle }) {}

  /** Runs `change` while nothing else adds, removes or edits an asset, and no import is half done. */
  alone<T>(change: () => T | Promise<T>): Promise<T> {
    return this.#queue.run(async () => {
      await finishImport(this.deps);
      return await change();
    });
  }

  edit<T>({ find, fields: given, by, finish }: Edit<T>): Promise<T> {
    const { db, secretBackend: backend } = this.deps;
    return this.alone(async () => {
      const before = find();
      const { fields, secret } = await setPasswordAside(backend, before, given);
      if (secret) await backend.write(secret.path, secret.value);
      try {
        const outcome = db.write((tx) => finish(tx, this.#save(tx, before, { fields, by })));
        if ((fields.bmc_secret ?? before.bmc_secret) !== before.bmc_secret) {
          await dropOwnPassword(backend, before);
        }
        return outcome;
      } catch (error) {
        if (secret) await backend.remove(secret.path);
        throw error;
      }
    });
  }

  #save(tx: Tx, found: AssetRecord, { fields, by }: { fields: Changes; by: Actor }): AssetRecord {
    // Its work may have moved on while the secret was written.
    const stored = assetWithId(tx, found.id);
    const changes = changesTo(stored ?? found, fields);
    const names = Object.keys(changes);
    if (stored && names.length === 0) return stored;
    const asset = { ...stored ?? found, ...changes };
    const { id, serial } = asset;
    requireChangeable(asset, changes);
    if ((assetWithSerial(tx, serial)?.id ?? id) !== id) {
      throw new MusterError("conflict", `there is already an asset with the serial ${serial}`);
    }
    for (const mac of changes.macs ?? []) {
      const holder = assetWithMac(tx, mac);
      if (!holder || holder.id === id) continue;
      throw new MusterError("conflict", `the MAC address ${mac} belongs to ${holder.serial}`);
    }
    saveAsset(tx, asset);
    const [type, message] = stored
      ? ["updated", `Changed ${names.join(", ")}`] as const
      : ["created", "Added"] as const;
    this.deps.lifecycle.note(tx, asset, { type, by, message, to: stored ? null : "imported" });
    tx.audit(by, `asset.${type}`, `${serial}: ${message}`, { asset_id: id, changes });
    return asset;
  }
}
