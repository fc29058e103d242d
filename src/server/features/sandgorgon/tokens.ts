/** A machine has no login. For as long as its work lasts, a token lets it fetch its own files. */
import type { Clock } from "../../../lib/clock.ts";
import { sha256 } from "../../../lib/digest.ts";
import { MusterError } from "../../../lib/errors.ts";
import { randomToken } from "../../../lib/signing.ts";
import type { Actor } from "../../platform/caller.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Arrival } from "../../platform/http/handler.ts";
import type { Busy } from "./record.ts";
import { assetWithId, serialKey } from "./store.ts";

const TOKEN = /mast_[0-9a-f]{48}/;

/** It replaces the holder's last. Only its hash is stored. */
export function issueToken(tx: Tx, assetId: string, holder: "operator" | "machine"): string {
  const token = randomToken("mast_");
  tx.run("INSERT OR REPLACE INTO asset_tokens VALUES (?, ?, ?)", sha256(token), assetId, holder);
  return token;
}

export function endTokens(tx: Tx, assetId: string): void {
  tx.run("DELETE FROM asset_tokens WHERE asset_id = ?", assetId);
  tx.run("DELETE FROM asset_receipts WHERE asset_id = ?", assetId);
}

/** Firmware and installers can send no header, so it may be anywhere in the address. */
export function tokenIn({ request, bearer }: Arrival): string | undefined {
  return TOKEN.exec(`${request.url} ${bearer}`)?.[0];
}

export interface Machine {
  asset: Busy;
  token: string;
  actor: Actor;
}

export function machineActor(serial: string, source: string): Actor {
  return { name: `asset:${serial}`, source };
}

/** The machine that made a request. Throws unless its token is live, and for the asset named. */
export function requireMachine(
  { db, clock }: { db: Reader; clock: Clock },
  arrival: Arrival & { params?: { id?: string; name?: string } },
): Machine {
  const token = tokenIn(arrival) ?? "";
  const sql = "SELECT asset_id AS id FROM asset_tokens WHERE hash = ?";
  const asset = assetWithId(db, db.get<{ id: string }>(sql, sha256(token))?.id ?? "");
  if (!asset?.work || asset.work.expiresAt <= clock()) {
    throw new MusterError("unauthenticated", "the asset token is unknown, or its work has ended");
  }
  const named = arrival.params?.id ?? asset.id;
  if (named !== asset.id && serialKey(named) !== serialKey(asset.serial)) {
    throw new MusterError("forbidden", "the token is for another asset");
  }
  // The BMC has yet to say that this is the right machine, and which disks it has.
  if (asset.work.phase === "preparing" && asset.bmc_type !== "manual") {
    throw new MusterError("unavailable", "the server is still asking this asset's BMC", {
      fields: { retry_after: 2 },
    });
  }
  return { asset: asset as Busy, token, actor: machineActor(asset.serial, arrival.caller.source) };
}

export function admitsMachines(deps: { db: Reader; clock: Clock }): (arrival: Arrival) => boolean {
  return (arrival) => tokenIn(arrival) !== undefined && Boolean(requireMachine(deps, arrival));
}
