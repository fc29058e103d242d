/** BMC passwords, which live in the secrets backend and never in the database. */
import type { AssetFields } from "../../../contract/sandgorgon_assets.ts";
import { MusterError } from "../../../lib/errors.ts";
import type { SecretBackend } from "../../platform/secrets/backend.ts";
import type { AssetRecord, Changes } from "./record.ts";

/** No host is ever given a secret under `server/`. */
function ownPrefix({ id }: AssetRecord): string {
  return `server/bmc/${id}/`;
}

export interface NewSecret {
  path: string;
  value: string;
}

/**
 * Fields with a path in place of their password, and the secret to write there if it is a new one.
 * That has a path of its own, so that the old password stands until the change commits.
 */
export async function setPasswordAside(
  backend: SecretBackend,
  asset: AssetRecord,
  { bmc_password: value, ...fields }: AssetFields,
): Promise<{ fields: Changes; secret?: NewSecret }> {
  if (value === undefined) return { fields };
  if (fields.bmc_secret) {
    throw new MusterError("invalid", 'give "bmc_password" or "bmc_secret", and not both');
  }
  if (asset.bmc_secret && (await backend.read(asset.bmc_secret))?.value === value) {
    return { fields: { ...fields, bmc_secret: asset.bmc_secret } };
  }
  const path = ownPrefix(asset) + crypto.randomUUID().slice(0, 8);
  return { fields: { ...fields, bmc_secret: path }, secret: { path, value } };
}

/** Removes a password that was stored for this asset. One that an operator named stays. */
export async function dropOwnPassword(backend: SecretBackend, asset: AssetRecord): Promise<void> {
  // The change has been made. A locked store only leaves behind a secret that nothing names.
  if (asset.bmc_secret.startsWith(ownPrefix(asset))) {
    await backend.remove(asset.bmc_secret).catch(() => {});
  }
}

export async function passwordOf(backend: SecretBackend, asset: AssetRecord): Promise<string> {
  const { serial, bmc_secret: path } = asset;
  const secret = path ? await backend.read(path) : undefined;
  if (secret) return secret.value.replace(/\r?\n$/, "");
  throw new MusterError(
    "conflict",
    path
      ? `there is no secret "${path}" for the BMC of ${serial}`
      : `${serial} has no BMC password`,
    { hint: 'Give it one with "muster sandgorgon set".' },
  );
}
