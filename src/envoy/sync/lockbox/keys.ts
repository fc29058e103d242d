import { Buffer } from "node:buffer";
import { createPrivateKey } from "node:crypto";
import { deriveKey } from "../../../lib/sealing.ts";

/** Enough to add to a lockbox, and not to read it. */
export interface SealingKey {
  /** The age recipient. */
  recipient: string;
  /** Keys the digests that items are named by. */
  naming: string;
}

export interface LockboxKey extends SealingKey {
  identity: CryptoKey;
}

/** What comes before an X25519 key's 32 bytes in PKCS#8. */
const X25519_PREFIX = "302e020100300506032b656e04220420";

/** Of a puddle's private key, which cannot be had back from it. */
export function seedOf(pem: string): string {
  const { d } = createPrivateKey(pem).export({ format: "jwk" });
  return deriveKey(Buffer.from(d!, "base64url"), "lockbox").toString("hex");
}

export async function keyFrom(seed: string): Promise<LockboxKey> {
  const root = Buffer.from(seed, "hex");
  const der = Buffer.from(X25519_PREFIX + deriveKey(root, "identity").toString("hex"), "hex");
  const identity = await crypto.subtle.importKey("pkcs8", der, "X25519", false, ["deriveBits"]);
  const recipient = await (await import("age-encryption")).identityToRecipient(identity);
  return { identity, recipient, naming: deriveKey(root, "naming").toString("hex") };
}
