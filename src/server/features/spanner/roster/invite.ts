import { Buffer } from "node:buffer";
import { z } from "zod/v4";
import { sha256Hex, time } from "../../../../contract/fields.ts";
import { card, signature, spannerName } from "../../../../contract/spanner_roster.ts";
import { MusterError } from "../../../../lib/errors.ts";
import type { Signer } from "../../../../lib/signing.ts";
import { isSignedBy, signed } from "../signatures.ts";

const PREFIX = "minv_";
export const NEW_INVITE = 'Make another with "muster spanner bolt invite".';

const invite = z.strictObject({
  token: z.string(),
  spanner_id: spannerName,
  founder: sha256Hex,
  inviter: sha256Hex,
  address: card.shape.address,
  ca_fingerprint: sha256Hex,
  expires_at: time,
  signature,
});
export type Invite = z.output<typeof invite>;

export function writeInvite(signer: Signer, terms: Omit<Invite, "inviter" | "signature">): string {
  const content = signed(signer, "invite", { ...terms, inviter: signer.publicKey });
  return PREFIX + Buffer.from(JSON.stringify(content)).toString("base64url");
}

/** Reads one that mail may have folded. Throws unless the inviter that it names signed it so. */
export function readInvite(bundle: string): Invite {
  const text = bundle.replace(/\s/g, "");
  const bytes = Buffer.from(text.slice(PREFIX.length), "base64url");
  // The decoder passes over stray characters and spare bits.
  const found = text === PREFIX + bytes.toString("base64url") ? parse(bytes) : undefined;
  if (found && isSignedBy(found.inviter, "invite", found)) return found;
  throw new MusterError("forbidden", "that is no invite, or it was altered or cut short", {
    hint: `An invite starts with ${PREFIX}. Give all of it.`,
  });
}

function parse(bytes: Buffer): Invite | undefined {
  try {
    return invite.parse(JSON.parse(bytes.toString()));
  } catch {
    return undefined;
  }
}
