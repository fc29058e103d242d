/** The signed facts that a spanner's roster is made of. Each is flat, and signed over all its fields. */
import { z } from "zod/v4";
import { hostnameGlob, sha256Hex, time } from "./fields.ts";

/** Of a spanner, a bolt or an ops-puddle. */
export const spannerName = z.string().regex(
  /^[\w-][\w.-]{0,63}$/,
  "must be 1 to 64 letters, digits and - _ . with no dot first",
);

/** An Ed25519 public key in hex. A request may put `ed25519:` before it. */
export const givenKey = z.string().overwrite((text) => text.toLowerCase().replace(/^ed25519:/, ""))
  .regex(/^[0-9a-f]{64}$/, "must be an Ed25519 key, as 64 hexadecimal digits");

export const signature = z.string().regex(/^[0-9a-f]{128}$/);
export const MOST_PATTERNS = 64;
export const boltPattern = hostnameGlob.max(255);
export const boltPatterns = z.array(boltPattern).min(1).max(MOST_PATTERNS);

const fact = z.object({ spanner_id: spannerName, signature });

/** A bolt is a member, says the bolt that let it in. The founder says so of itself. */
export const admission = fact.extend({
  pubkey: sha256Hex,
  hostname: z.string().min(1).max(254),
  pattern_claims: boltPatterns,
  admitted_at: time,
  admitted_by: sha256Hex,
});
export type Admission = z.output<typeof admission>;

export const revocation = fact.extend({
  pubkey: sha256Hex,
  revoked_at: time,
  revoked_by: sha256Hex,
  keeps: z.array(sha256Hex).describe("Digests of the admissions by that bolt which still stand"),
});

/** What a bolt says of itself. The one with the highest serial counts. */
export const card = fact.extend({
  pubkey: sha256Hex,
  serial: z.int(),
  bolt_id: spannerName,
  address: z.url({ protocol: /^https$/ }).max(300),
  ca: z.string().max(16_384),
  patterns: boltPatterns,
});
export type Card = z.output<typeof card>;

export const consumedToken = fact.extend({
  token_sha256: sha256Hex,
  joiner_pubkey: sha256Hex,
  consumed_at: time,
  consumed_by: sha256Hex,
});

export const facts = z.object({
  roster: z.array(admission),
  revocations: z.array(revocation),
  cards: z.array(card),
  consumed_tokens: z.array(consumedToken),
});
export type Facts = z.output<typeof facts>;
