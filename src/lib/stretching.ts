/** Makes a key of a passphrase, with Argon2id. */
import { Buffer } from "node:buffer";
import { z } from "zod/v4";
import { newKey } from "./sealing.ts";

export const stretching = z.object({
  salt: z.base64(),
  memory: z.int(),
  passes: z.int(),
  parallelism: z.int(),
});
export type Stretching = z.output<typeof stretching>;

/** RFC 9106's choice where memory is limited: 64 MiB, three passes, four lanes. */
export function newStretching(): Stretching {
  return { salt: newKey().toString("base64"), memory: 65536, passes: 3, parallelism: 4 };
}

export async function stretch(passphrase: string, { salt, ...cost }: Stretching): Promise<Buffer> {
  const typed = new TextEncoder().encode(passphrase.normalize("NFKC"));
  const key = await crypto.subtle.importKey("raw-secret", typed, "Argon2id", false, ["deriveBits"]);
  const algorithm = { name: "Argon2id", nonce: Buffer.from(salt, "base64"), ...cost };
  return Buffer.from(await crypto.subtle.deriveBits(algorithm, key, 256));
}
