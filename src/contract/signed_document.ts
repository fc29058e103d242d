import { Buffer } from "node:buffer";
import { z } from "zod/v4";
import { sha256 } from "../lib/digest.ts";
import { MusterError } from "../lib/errors.ts";
import { type Signer, Verifier } from "../lib/signing.ts";

/** A body and its hash, so that one shared by many envoys is hashed once. */
export interface DocumentBody {
  bytes: Uint8Array;
  hash: string;
}

/** Something that an envoy will act on, signed for that envoy alone. */
export interface SignedDocument {
  kind: string;
  envoyId: string;
  serial: number;
  body: Uint8Array;
  signature: Uint8Array;
}

type Heading = Pick<SignedDocument, "kind" | "envoyId" | "serial">;

const PURPOSE = "muster.document.v1";

export function documentBody(value: unknown): DocumentBody {
  const bytes = Buffer.from(JSON.stringify(value));
  return { bytes, hash: sha256(bytes) };
}

export function signDocument(signer: Signer, heading: Heading, body: DocumentBody): SignedDocument {
  const signature = signer.sign(PURPOSE, signedText(heading, body.hash));
  return { ...heading, body: body.bytes, signature };
}

export interface Expectation {
  kind: string;
  envoyId: string;
  /** The serial of the document already held. */
  leastSerial: number;
  keys: readonly string[];
}

/** The JSON in a document and its hash. Throws unless it is genuine, ours, and not a replay. */
export function openDocument(
  document: SignedDocument,
  { kind, envoyId, leastSerial, keys }: Expectation,
): { content: unknown; hash: string } {
  const refuse = (why: string): MusterError => new MusterError("forbidden", `the ${kind} ${why}`);
  const hash = sha256(document.body);
  const text = signedText({ ...document, kind }, hash);
  if (!keys.some((key) => new Verifier(key).verify(PURPOSE, text, document.signature))) {
    throw refuse("is not signed by a key that this envoy trusts");
  }
  if (document.envoyId !== envoyId) throw refuse("was signed for another envoy");
  if (document.serial < leastSerial) throw refuse("is older than the one that this envoy holds");
  return { content: JSON.parse(new TextDecoder().decode(document.body)), hash };
}

function signedText({ kind, envoyId, serial }: Heading, bodyHash: string): Uint8Array {
  return Buffer.from(JSON.stringify([kind, envoyId, serial, bodyHash]));
}

/** A signed document as JSON, for a file or a REST response. */
export const storedDocument = z.object({
  kind: z.string(),
  envoy_id: z.string(),
  serial: z.number(),
  body: z.string(),
  signature: z.string(),
});
export type StoredDocument = z.output<typeof storedDocument>;

export function toStored(document: SignedDocument): StoredDocument {
  return {
    kind: document.kind,
    envoy_id: document.envoyId,
    serial: document.serial,
    body: new TextDecoder().decode(document.body),
    signature: Buffer.from(document.signature).toString("hex"),
  };
}

export function fromStored(stored: StoredDocument): SignedDocument {
  return {
    kind: stored.kind,
    envoyId: stored.envoy_id,
    serial: stored.serial,
    body: Buffer.from(stored.body),
    signature: Buffer.from(stored.signature, "hex"),
  };
}
