/** The certificate of sanitization, and what its signature covers. */
import { Buffer } from "node:buffer";
import { z } from "zod/v4";
import { compareText } from "../lib/text.ts";
import { sha256Hex, time } from "./fields.ts";
import { category, diskResult } from "./sandgorgon_disks.ts";

export const CERTIFICATE_PURPOSE = "muster.sanitization.v1";

export const wipeCertificate = z.object({
  id: z.string(),
  standard: z.string(),
  category: category.describe("The least of its disks'"),
  issued_at: time,
  issuer: z.string(),
  ordered_by: z.string(),
  ordered_at: time,
  destination: z.string(),
  tool: z.string(),
  asset: z.object({
    id: z.string(),
    serial: z.string(),
    manufacturer: z.string(),
    model: z.string(),
    location: z.string(),
    hostname: z.string().nullable(),
  }),
  disks: z.array(diskResult.extend({ category })),
  public_key: sha256Hex.describe("Ed25519"),
  signature: z.string(),
});
export type WipeCertificate = z.output<typeof wipeCertificate>;

/** Every field but the signature, as JSON with sorted keys and no spaces. */
export function signedBytes(certificate: object): Uint8Array {
  const sorted = (_: string, value: unknown): unknown =>
    typeof value === "object" && value !== null && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => compareText(a, b)))
      : value;
  return Buffer.from(JSON.stringify({ ...certificate, signature: undefined }, sorted));
}
