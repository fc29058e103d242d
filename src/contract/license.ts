import { Buffer } from "node:buffer";
import { z } from "zod/v4";
import { route } from "./route.ts";

export const LICENSE_TIERS = ["free", "standard", "growth", "enterprise"] as const;
export const LICENSE_PURPOSE = "muster.license.v1";
export const ISSUER_KEY_FILE = "issuer.pub";

export const LICENSE_STAGES = { valid: 0, expiring: 1, atCap: 2, expired: 3 } as const;

export const licenseTerms = z.object({
  version: z.int().min(1),
  license_id: z.string().max(200),
  customer_id: z.string().max(200),
  customer_name: z.string().max(200),
  tier: z.enum(LICENSE_TIERS).optional().describe("A licence without one counts as `free`"),
  max_envoys: z.int().min(0).describe("0 is no cap"),
  issued_at: z.iso.date(),
  expires_at: z.iso.date().describe("Its last day, in UTC"),
  machine_fingerprint: z.string().max(200).optional().describe("The one machine that it is for"),
});
export type LicenseTerms = z.output<typeof licenseTerms>;

/** What the issuer signs: the terms in order of name and in NFC, however a file was saved. */
export function signedTerms(terms: object): Uint8Array {
  return Buffer.from(JSON.stringify(terms, Object.keys(terms).sort()).normalize());
}

const licenseStatus = z.object({
  stage: z.int().describe("0 valid, 1 within 30 days of expiry, 2 at the cap, 3 expired"),
  license: licenseTerms.extend({ issued_at: z.string(), expires_at: z.string() })
    .describe("Its customer, its id and its machine are blank for all but admins"),
  active_envoys: z.int(),
  max_envoys: z.int(),
  expires_at: z.string().describe("Empty without a licence"),
  days_remaining: z.int().describe("Counting today. 0 without a licence."),
  machine_fingerprint: z.string().describe("This server's. Blank for all but admins."),
  problems: z.array(z.string()).describe("Files in `paths.license_dir` that are not used, and why"),
});
export type LicenseStatus = z.output<typeof licenseStatus>;

export const licenseApi = {
  getLicense: route({
    method: "GET",
    path: "/api/v1/license",
    summary: "Show the licence, and how much of it is used",
    access: "fleet.read",
    response: licenseStatus,
  }),
};
