/** A machine's last report ends its token. If the answer is lost, the same report gets it again. */
import type { ResponseOf } from "../../../contract/route.ts";
import type { machineApi } from "../../../contract/sandgorgon_disks.ts";
import { sha256 } from "../../../lib/digest.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Arrival } from "../../platform/http/handler.ts";
import type { Deps } from "./deps.ts";
import { type Machine, tokenIn } from "./tokens.ts";

export type Outcome = ResponseOf<typeof machineApi.reportAssetDisks>;

interface Receipt {
  report_hash: string;
  outcome: string;
}

export function saveReceipt(
  tx: Tx,
  { asset, token }: Machine,
  { report, outcome, expiresAt }: { report: object; outcome: Outcome; expiresAt: number },
): void {
  const row = [asset.id, sha256(token), hashOf(report), expiresAt, JSON.stringify(outcome)];
  tx.run("INSERT OR REPLACE INTO asset_receipts VALUES (?, ?, ?, ?, ?)", ...row);
}

/** That of a request's token, until it expires or the asset moves again. */
export function receiptFor({ db, clock }: Deps, arrival: Arrival): Receipt | undefined {
  const sql = "SELECT * FROM asset_receipts WHERE token_hash = ? AND expires_at > ?";
  return db.get<Receipt>(sql, sha256(tokenIn(arrival) ?? ""), clock());
}

/** The answer that this very report has had. */
export function earlierOutcome(receipt: Receipt | undefined, report: object): Outcome | undefined {
  return receipt?.report_hash === hashOf(report) ? JSON.parse(receipt.outcome) : undefined;
}

function hashOf(report: object): string {
  return sha256(JSON.stringify(report));
}
