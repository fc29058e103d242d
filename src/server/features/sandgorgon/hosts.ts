/** Between assets and the envoys that run on them. */
import { MusterError } from "../../../lib/errors.ts";
import { listSome } from "../../../lib/text.ts";
import type { Actor } from "../../platform/caller.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Envoy } from "../envoys/mod.ts";
import type { Parts } from "./parts.ts";
import type { AssetRecord } from "./record.ts";
import { assetWithEnvoy, awaitedHostnames } from "./store.ts";

/** A host that enrols at another bolt would never be seen to check in. */
export async function requireOwnBolt({ referrals }: Parts, hostname: string): Promise<void> {
  const bolt = (await referrals.find(hostname))?.boltId;
  if (bolt === undefined) return;
  throw new MusterError("conflict", `the hostname "${hostname}" belongs to the bolt ${bolt}`, {
    hint: "Provision the machine from that one.",
  });
}

/** The asset's own envoy may have it, since an install revokes that. */
export function requireFreeHostname(
  { db, envoys }: Parts,
  asset: AssetRecord,
  hostname: string,
): void {
  const holder = envoys.holderOf(hostname);
  if (holder && holder.id !== asset.envoy_id) {
    throw new MusterError("conflict", `the hostname "${hostname}" is taken by an envoy`, {
      hint: `Choose another, or run "muster envoys revoke ${hostname}" first.`,
    });
  }
  if (awaitedHostnames(db).some((own) => own.hostname === hostname)) {
    throw new MusterError("conflict", `another asset is being provisioned as "${hostname}"`);
  }
}

/** The envoy that runs on a machine, which need not be one that was provisioned here. */
export async function envoyOn(
  { db, envoys, targets }: Parts,
  { id, serial, envoy_id }: AssetRecord,
  named: string | undefined,
): Promise<Envoy | undefined> {
  const own = envoy_id ? envoys.require(envoy_id) : undefined;
  if (named === undefined && own?.revokedAt === null) return own;
  const found = named !== undefined
    ? [envoys.requireHere(named)]
    // Any other character might mean something in a target.
    : /^[\w .:/+-]+$/.test(serial)
    ? await targets.select(`dmi.serial=${serial}`)
    : [];
  if (found.length > 1) {
    const names = listSome(found.map(({ hostname }) => hostname));
    throw new MusterError("conflict", `several envoys report the serial ${serial}: ${names}`, {
      hint: 'Name the one to revoke as "envoy".',
    });
  }
  const holder = found[0] && assetWithEnvoy(db, found[0].id);
  if (!holder || holder.id === id) return found[0];
  throw new MusterError("conflict", `${found[0]!.hostname} runs on the asset ${holder.serial}`);
}

/** Revokes an asset's own envoy, and `also` one that was found on it. */
export function revokeEnvoys(
  { envoys, lifecycle, clock }: Parts,
  tx: Tx,
  { asset, also, by }: { asset: AssetRecord; also?: Envoy; by: Actor },
): void {
  for (
    const envoy of new Set(
      [asset.envoy_id ? envoys.require(asset.envoy_id) : [], also ?? []].flat(),
    )
  ) {
    const { hostname, revokedAt, movedTo } = envoy;
    if (revokedAt !== null && movedTo === null) continue;
    if (movedTo === null) envoys.revoke(tx, envoy, { by, now: clock() });
    const message = movedTo === null
      ? `Revoked the envoy ${hostname}`
      : `The envoy ${hostname} has moved to the bolt ${movedTo}, and must be revoked there`;
    lifecycle.note(tx, asset, { type: "progress", by, message });
  }
}
