/** Reading what other servers answer. */
import { Buffer } from "node:buffer";

/** A body, or its start: the rest is dropped once that is longer than `most` bytes. */
export async function readUpTo({ body }: Response, most: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    chunks.push(chunk);
    if ((size += chunk.length) > most) break;
  }
  return Buffer.concat(chunks);
}

/** Gives nothing for text that is not JSON. A parser's error would quote it, and it may be secret. */
export function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
