/** The manifest of an audit bundle. */
import { z } from "zod/v4";
import { sha256Hex, time } from "./fields.ts";

export const MANIFEST = "manifest.json";
/** The 64 bytes of an Ed25519 signature over {@link BUNDLE_PURPOSE}, a zero byte and the manifest. */
export const SIGNATURE = "manifest.sig";
export const AUDIT_LOG = "audit-log.csv";
export const BUNDLE_PURPOSE = "muster.audit-bundle.1";

export const bundleManifest = z.object({
  format: z.literal(1),
  framework: z.string(),
  framework_title: z.string(),
  period: z.string(),
  period_start: time,
  period_end: time,
  generated_at: time,
  generated_by: z.string(),
  public_key: sha256Hex,
  /** What `audit-log.csv` follows and ends in. */
  audit_chain: z.object({ entries: z.int(), prev_hash: sha256Hex, head: sha256Hex }),
  artifacts: z.array(z.object({ path: z.string(), size: z.int(), sha256: sha256Hex })),
  warnings: z.array(z.string()),
});
export type BundleManifest = z.output<typeof bundleManifest>;
