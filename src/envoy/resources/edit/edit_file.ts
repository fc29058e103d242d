import { Buffer } from "node:buffer";
import { formatBytes, MIB } from "../../../lib/bytes.ts";
import { describeError } from "../../../lib/errors.ts";
import { bytesContent, diffTo, readEntry, replaceFile } from "../fs/content.ts";
import { type Entry, inTheWay } from "../fs/folders.ts";
import { type Declared, wantedMetadata } from "../fs/metadata.ts";
import { runValidator } from "../fs/validator.ts";
import { type Change, type Host, NotThereYet } from "../provider.ts";
import { TextLines } from "./text_lines.ts";

const EDITABLE_BYTES = 16 * MIB;

interface Target {
  path: string;
  state: "present" | "absent";
  create: boolean;
  validate?: string;
  /** The mode and owners of a file that has to be made. */
  fresh?: Declared;
}

/** The change, if any, that `edit` makes to a file. It throws for a file that it cannot read. */
export function editFile(
  target: Target,
  host: Host,
  edit: (lines: TextLines) => void,
): Promise<Change | undefined> {
  return editBytes(target, host, (bytes) => {
    // Taken for one line, the whole of such a file could be replaced.
    if (bytes.includes(0x0d) && !bytes.includes(0x0a)) throw new Error("its lines end in CR alone");
    const lines = new TextLines(bytes);
    edit(lines);
    return lines.bytes();
  });
}

/** Like {@link editFile}, for an edit that does not go by lines. */
export async function editBytes(
  { path, state, create, validate, fresh = {} }: Target,
  host: Host,
  edit: (bytes: Uint8Array) => Uint8Array,
): Promise<Change | undefined> {
  const entry = host.folders.find(path);
  const before = readEditable(path, entry);
  if (!before && state === "absent") return undefined;
  if (!before && !create) {
    throw new NotThereYet(`${path} does not exist. To make it, set create: true`);
  }

  let after: Uint8Array;
  try {
    after = edit(before ?? new Uint8Array());
  } catch (cause) {
    throw new Error(`${path} is left alone: ${describeError(cause)}`, { cause });
  }
  if (same(before, after)) return undefined;

  const content = bytesContent(after);
  const metadata = await wantedMetadata(before ? {} : fresh, entry?.stats, 0o644);
  const approve = async (candidate: string): Promise<void> => {
    await runValidator(validate, candidate, host);
    if (same(before, readEditable(path, host.folders.find(path)))) return;
    throw new Error(`${path} was changed by something else meanwhile, and is left alone`);
  };
  return {
    action: !before ? "created" : state === "absent" ? "removed" : "updated",
    summary: before ? `${path}: ${state === "absent" ? "lines" : "content"}` : path,
    diff: await diffTo(path, entry, content),
    apply: () => replaceFile(host.folders.prepare(path), content, { ...metadata, approve }),
  };
}

/** All of a text file, or `undefined` if it is missing. */
export function readEditable(path: string, entry: Entry | undefined): Uint8Array | undefined {
  if (!entry?.stats) return undefined;
  if (!entry.stats.isFile()) throw inTheWay(path, entry.stats, "file");
  if (entry.stats.size > EDITABLE_BYTES) {
    throw new Error(`${path} is larger than ${formatBytes(EDITABLE_BYTES)}, and is left alone`);
  }
  const bytes = readEntry(entry);
  if (bytes.includes(0)) throw new Error(`${path} is binary or UTF-16, and is left alone`);
  return bytes;
}

function same(a: Uint8Array | undefined, b: Uint8Array | undefined): boolean {
  return a && b ? Buffer.compare(a, b) === 0 : a === b;
}
