/** Builds of the envoy, and updating envoys to them. */
import { Buffer } from "node:buffer";
import { z } from "zod/v4";
import { sha256Hex } from "./fields.ts";
import { notice } from "./stream_kinds.ts";

export const RELEASE_PURPOSE = "muster.release.v1";
/** Beside a build, if whoever made it has said what it is. */
export const BUILD_NOTE_FILE = "muster-envoy.json";

export const buildNote = z.object({ version: z.string().min(1).max(64), sha256: sha256Hex });

export const release = buildNote.extend({
  os: z.string(),
  arch: z.string(),
  size: z.int(),
  signature: z.string().describe(
    "Ed25519, in hex, over `muster.release.v1`, a null byte, and `[version,os,arch,sha256,size]` " +
      "as compact JSON",
  ),
});
export type Release = z.output<typeof release>;

export function signedRelease(
  { version, os, arch, sha256, size }: Omit<Release, "signature">,
): Uint8Array {
  return Buffer.from(JSON.stringify([version, os, arch, sha256, size]));
}

export const UPDATE_DOCUMENT = "agent update";

/** Sent again on every stream, until the envoy has said how it ended. */
export const updateOrder = z.object({
  id: z.string(),
  /** The envoy takes the one for its platform. */
  releases: z.array(release),
  /** How long the new build has to check in. */
  trialMs: z.number(),
});
export type UpdateOrder = z.output<typeof updateOrder>;

export const updateOutcome = z.object({
  id: z.string().max(64),
  status: z.enum(["updated", "failed"]),
  reason: z.string().max(1000),
});
export type UpdateOutcome = z.output<typeof updateOutcome>;

export const updateOutcomeNotice = notice("agent.update", updateOutcome);
