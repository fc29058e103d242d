/** What bolts sign. Each kind has a purpose of its own, so that none passes for another. */
import { Buffer } from "node:buffer";
import { sha256 } from "../../../lib/digest.ts";
import { type Signer, Verifier } from "../../../lib/signing.ts";

type Kind =
  | "admission"
  | "revocation"
  | "card"
  | "token"
  | "invite"
  | "member"
  | "request"
  | "roster"
  | "counters"
  | "fleet";

export function signed<T extends object>(
  signer: Signer,
  kind: Kind,
  content: T,
): T & { signature: string } {
  const signature = signer.sign(purposeOf(kind), Buffer.from(textOf(content)));
  return { ...content, signature: Buffer.from(signature).toString("hex") };
}

export function isSignedBy(
  key: string,
  kind: Kind,
  value: { signature: string; [field: string]: unknown },
): boolean {
  const { signature, ...content } = value;
  try {
    const [data, raw] = [Buffer.from(textOf(content)), Buffer.from(signature, "hex")];
    return new Verifier(key).verify(purposeOf(kind), data, raw);
  } catch {
    return false; // Those bytes are no key, or no signature.
  }
}

export function digestOf(value: object): string {
  return sha256(textOf(value));
}

function purposeOf(kind: Kind): string {
  return `muster.spanner.${kind}.v1`;
}

/** The fields in order of name. What is nested counts as it was sent, so check it before parsing. */
function textOf(content: object): string {
  return JSON.stringify(Object.entries(content).sort(([a], [b]) => a < b ? -1 : 1));
}
