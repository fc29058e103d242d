import { KIB } from "../../../lib/bytes.ts";
import { clip } from "../../../lib/text.ts";

/** Larger files are compared by digest, and reported without a diff. */
export const DIFFABLE_BYTES = 256 * KIB;
const DIFF_LIMIT = 16 * KIB;
const DIFF_MS = 100;

/** A unified diff of two versions of a file, or `undefined` if either is not text. */
export async function textDiff(
  path: string,
  before: Uint8Array,
  after: Uint8Array,
): Promise<string | undefined> {
  const [old, next] = [asText(before), asText(after)];
  if (old === undefined || next === undefined || old === next) return undefined;
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import("diff");
  const patch = createTwoFilesPatch(path, path, old, next, undefined, undefined, {
    context: 3,
    timeout: DIFF_MS,
    headerOptions: FILE_HEADERS_ONLY,
  });
  return patch && clip(patch, DIFF_LIMIT);
}

function asText(bytes: Uint8Array): string | undefined {
  if (bytes.includes(0)) return undefined;
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return undefined;
  }
}
