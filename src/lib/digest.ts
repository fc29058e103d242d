import { createHash, hash } from "node:crypto";

/** SHA-256 as lower-case hex. */
export function sha256(data: string | Uint8Array): string {
  return hash("sha256", data, "hex");
}

/** SHA-256 of data that arrives in pieces, so that it is never held whole. */
export async function sha256Of(
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
): Promise<string> {
  const digest = createHash("sha256");
  for await (const chunk of chunks) digest.update(chunk);
  return digest.digest("hex");
}

/** SHA-256 of a file's content. */
export async function sha256OfFile(path: string): Promise<string> {
  return sha256Of((await Deno.open(path)).readable);
}
