import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { KIB, MIB } from "../../../lib/bytes.ts";
import { SECOND } from "../../../lib/duration.ts";
import { count, decodeText } from "../../../lib/text.ts";
import { slicer } from "../../../lib/timers.ts";
import { readWhole, type TreeFile, type TreeFiles } from "../../../policy/tree/files.ts";

const LIMITS = { fileBytes: 256 * KIB, fileMs: 100, length: 4 * MIB, ms: 10 * SECOND };

/** A unified diff of these paths between two trees. A file that cannot be shown is named. */
export async function diffTrees(
  before: TreeFiles,
  after: TreeFiles,
  paths: readonly string[],
): Promise<string> {
  const pause = slicer();
  const deadline = performance.now() + LIMITS.ms;
  let diff = "";
  for (const [done, path] of paths.toSorted().entries()) {
    if (diff.length > LIMITS.length || performance.now() > deadline) {
      return `${diff}The diff leaves out ${count(paths.length - done, "more file")}\n`;
    }
    diff += diffFile(path, before.get(path), after.get(path));
    await pause();
  }
  return diff;
}

function diffFile(path: string, before?: TreeFile, after?: TreeFile): string {
  const [from, to] = [before ? `a/${path}` : "/dev/null", after ? `b/${path}` : "/dev/null"];
  const [old, next] = [textOf(before), textOf(after)];
  const patch = old !== undefined && next !== undefined && old !== next &&
    createTwoFilesPatch(from, to, old, next, undefined, undefined, {
      context: 3,
      timeout: LIMITS.fileMs,
      headerOptions: FILE_HEADERS_ONLY,
    });
  return patch || `Files ${from} and ${to} differ\n`;
}

/** Empty for a file that is not there, and `undefined` for a large or binary one. */
function textOf(file: TreeFile | undefined): string | undefined {
  if (!file) return "";
  if (file.size > LIMITS.fileBytes) return undefined;
  const text = decodeText(readWhole(file));
  return text.includes("\0") ? undefined : text;
}
