/** AES-256-GCM for data at rest. */
import { Buffer } from "node:buffer";
import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";

export const KEY_BYTES = 32;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

export function newKey(): Buffer {
  return randomBytes(KEY_BYTES);
}

/** A key for one purpose, which tells nothing of `root` or of any other purpose's key. */
export function deriveKey(root: Uint8Array, purpose: string): Buffer {
  return Buffer.from(hkdfSync("sha256", root, "muster", purpose, KEY_BYTES));
}

/** Gives the nonce, the ciphertext and the tag. It opens only under the same `context`. */
export function seal(key: Uint8Array, data: Uint8Array | string, context: string): Buffer {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv("aes-256-gcm", key, nonce).setAAD(Buffer.from(context));
  return Buffer.concat([nonce, cipher.update(data), cipher.final(), cipher.getAuthTag()]);
}

/** Gives `undefined` for another key, another context or any altered byte. */
export function unseal(key: Uint8Array, sealed: Uint8Array, context: string): Buffer | undefined {
  if (sealed.length < NONCE_BYTES + TAG_BYTES) return undefined;
  try {
    const decipher = createDecipheriv("aes-256-gcm", key, sealed.subarray(0, NONCE_BYTES));
    decipher.setAAD(Buffer.from(context));
    decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
    const data = decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES));
    return Buffer.concat([data, decipher.final()]);
  } catch {
    return undefined;
  }
}

/** {@link seal} and {@link unseal} for much data: on another thread, and with fewer copies. */
export interface BulkSealer {
  seal(data: Uint8Array<ArrayBuffer>, context: string): Promise<Uint8Array[]>;
  unseal(sealed: Uint8Array<ArrayBuffer>, context: string): Promise<Uint8Array | undefined>;
}

export async function bulkSealer(secret: Uint8Array): Promise<BulkSealer> {
  const { subtle } = crypto;
  const uses: KeyUsage[] = ["encrypt", "decrypt"];
  const key = await subtle.importKey("raw", new Uint8Array(secret), "AES-GCM", false, uses);
  const under = (iv: Uint8Array<ArrayBuffer>, context: string): AesGcmParams => (
    { name: "AES-GCM", iv, additionalData: new TextEncoder().encode(context) }
  );
  return {
    async seal(data, context): Promise<Uint8Array[]> {
      const nonce = crypto.getRandomValues(new Uint8Array(NONCE_BYTES));
      return [nonce, new Uint8Array(await subtle.encrypt(under(nonce, context), key, data))];
    },
    unseal: (sealed, context) =>
      subtle.decrypt(
        under(sealed.subarray(0, NONCE_BYTES), context),
        key,
        sealed.subarray(NONCE_BYTES),
      )
        .then((data) => new Uint8Array(data), () => undefined),
  };
}
