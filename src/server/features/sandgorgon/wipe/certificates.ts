/** Certificates are never changed or removed, and outlast their assets. */
import { Buffer } from "node:buffer";
import {
  CERTIFICATE_PURPOSE,
  signedBytes,
  type WipeCertificate,
} from "../../../../contract/sandgorgon_certificate.ts";
import { categoryOf, type DiskResult } from "../../../../contract/sandgorgon_disks.ts";
import { timestamp } from "../../../../lib/clock.ts";
import { sha256 } from "../../../../lib/digest.ts";
import { MusterError } from "../../../../lib/errors.ts";
import { clip } from "../../../../lib/text.ts";
import { SYSTEM } from "../../../platform/caller.ts";
import type { Reader, SqlValue } from "../../../platform/database/connection.ts";
import type { Tx } from "../../../platform/database/database.ts";
import { keyMadeIfMissing } from "../../../platform/pki/signing_keys.ts";
import type { Deps } from "../deps.ts";
import type { Busy, Wipe } from "../record.ts";

export const CERTIFICATE_KEY = "keys/sanitization.key";

interface Wiped {
  asset: Busy;
  wipe: Wipe;
  tool: string;
  /** To which there is no objection. */
  disks: DiskResult[];
}

export function issueCertificate(
  { root, settings, apiUrl, clock }: Deps,
  tx: Tx,
  { asset: { id, serial, manufacturer, model, location, hostname, work }, wipe, tool, disks }:
    Wiped,
): WipeCertificate {
  const signer = keyMadeIfMissing(root, CERTIFICATE_KEY);
  const judged = disks.map((disk) => ({ ...disk, category: categoryOf(disk.method!, disk.media) }));
  const content: Omit<WipeCertificate, "signature"> = {
    id: crypto.randomUUID(),
    standard: "NIST SP 800-88 Rev. 1",
    category: judged.every(({ category }) => category === "purge") ? "purge" : "clear",
    issued_at: timestamp(clock()),
    issuer: settings.branding.org_name || new URL(apiUrl).hostname,
    ordered_by: work.by,
    ordered_at: timestamp(work.startedAt),
    destination: wipe.destination,
    tool,
    asset: { id, serial, manufacturer, model, location, hostname },
    disks: judged,
    public_key: signer.publicKey,
  };
  const signed = signedBytes(content);
  const signature = Buffer.from(signer.sign(CERTIFICATE_PURPOSE, signed)).toString("hex");
  const certificate = { ...content, signature };
  const serials = [serial, ...disks.map((disk) => disk.serial)].join("\n").toLowerCase();
  const row = [content.id, id, serials, JSON.stringify(certificate)];
  tx.run("INSERT INTO wipe_certificates VALUES (NULL, ?, ?, ?, ?)", ...row);
  tx.audit(SYSTEM, "asset.certificate", `${serial}: ${content.category}`, {
    asset_id: id,
    certificate_id: content.id,
    sha256: sha256(signed),
    public_key: signer.publicKey,
  });
  return certificate;
}

function select(db: Reader, clause: string, ...values: SqlValue[]): WipeCertificate[] {
  return db.all<{ certificate: string }>(
    `SELECT certificate FROM wipe_certificates ${clause}`,
    ...values,
  )
    .map(({ certificate }) => JSON.parse(certificate));
}

export function requireCertificate(db: Reader, id: string): WipeCertificate {
  const [found] = select(db, "WHERE id = ?", id);
  if (found) return found;
  throw new MusterError("notFound", `there is no certificate "${clip(id, 64)}"`);
}

export function certificatesOf(db: Reader, assetId: string): WipeCertificate[] {
  return select(db, "WHERE asset_id = ? ORDER BY number", assetId);
}

export function searchCertificates(
  db: Reader,
  { q = "", limit, offset }: { q?: string; limit: number; offset: number },
): { certificates: WipeCertificate[]; total: number } {
  const [where, word] = ["WHERE instr(serials, ?)", q.trim().toLowerCase()];
  return {
    certificates: select(db, `${where} ORDER BY number DESC LIMIT ? OFFSET ?`, word, limit, offset),
    ...db.get<{ total: number }>(`SELECT count(*) AS total FROM wipe_certificates ${where}`, word)!,
  };
}
