import { sameSerial } from "../../../../contract/sandgorgon_disks.ts";
import { MusterError } from "../../../../lib/errors.ts";
import { SYSTEM } from "../../../platform/caller.ts";
import type { Deps } from "../deps.ts";
import type { Lifecycle } from "../lifecycle.ts";
import { passwordOf } from "../passwords.ts";
import type { AssetRecord } from "../record.ts";
import { assetWithId, saveAsset } from "../store.ts";
import type { Bmc, Survey } from "./bmc.ts";
import { Ipmi } from "./ipmi.ts";
import { Redfish } from "./redfish.ts";
import { RedfishClient } from "./redfish_client.ts";

export type BmcDeps = Pick<Deps, "db" | "secretBackend"> & { lifecycle: Lifecycle };

/** Throws a 409 for an asset in manual mode. */
export async function bmcOf(deps: BmcDeps, asset: AssetRecord, signal?: AbortSignal): Promise<Bmc> {
  if (asset.bmc_type === "redfish") return await redfishOf(deps, asset, signal);
  if (asset.bmc_type === "ipmi") {
    return new Ipmi(asset, await passwordOf(deps.secretBackend, asset), signal);
  }
  throw new MusterError("conflict", `${asset.serial} has no BMC, so its power is switched by hand`);
}

export async function redfishOf(
  { db, secretBackend, lifecycle }: BmcDeps,
  asset: AssetRecord,
  signal?: AbortSignal,
): Promise<Redfish> {
  const { id, serial, bmc_address: address, bmc_username: username } = asset;
  const pin = (bmc_fingerprint: string): void =>
    db.write((tx) => {
      const now = assetWithId(tx, id);
      if (now?.bmc_address !== address || now.bmc_fingerprint) return;
      saveAsset(tx, { ...now, bmc_fingerprint });
      const message = `Pinned the BMC's certificate, ${bmc_fingerprint}`;
      lifecycle.note(tx, now, { type: "updated", by: SYSTEM, message });
      tx.audit(SYSTEM, "asset.updated", `${serial}: ${message}`, { asset_id: id });
    });
  const password = await passwordOf(secretBackend, asset);
  const login = { address, username, password, fingerprint: asset.bmc_fingerprint, pin, signal };
  return new Redfish(new RedfishClient(login), serial);
}

/** One wrong digit in an address must not switch off, install over or wipe another machine. */
export function requireSameMachine(
  { serial, bmc_address }: AssetRecord,
  { serials }: Survey,
): void {
  if (serials.length === 0 || serials.some((own) => sameSerial(own, serial))) return;
  throw new MusterError(
    "conflict",
    `the BMC at ${bmc_address} belongs to the machine ${serials[0]}, and not to ${serial}`,
    { hint: "Correct the asset's serial or its BMC's address." },
  );
}
