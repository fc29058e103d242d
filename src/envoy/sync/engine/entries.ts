/** One version of one path, and how two versions are ordered. */
import { Buffer } from "node:buffer";
import { posix } from "node:path";
import { z } from "zod/v4";
import { sha256 } from "../../../lib/digest.ts";
import { compareText } from "../../../lib/text.ts";

/** Within a synced folder: its index, its trash, and what is arriving. */
export const META = ".muster";
const [LONGEST_NAME, LONGEST_PATH] = [255, 3000];

/** Whether a path names something inside a folder, and outside its {@link META}. */
export function isInside(path: string): boolean {
  const names = path.split("/");
  return path.isWellFormed() && !path.includes("\0") && Buffer.byteLength(path) <= LONGEST_PATH &&
    // Some file systems ignore case, and invisible characters.
    names[0]!.replace(/\p{Cf}/gu, "").toUpperCase() !== META.toUpperCase() &&
    names.every((name) => !/^\.{0,2}$/.test(name) && Buffer.byteLength(name) <= LONGEST_NAME);
}

/** For each writer, how many of its changes to the path this version comes after. */
export type Vector = Record<string, number>;

const KINDS = ["gone", "link", "file", "folder"] as const;

export const entry = z.object({
  path: z.string().refine(isInside, "must lie inside the folder"),
  vector: z.record(z.string().regex(/^[0-9a-f]{12}$/), z.int().min(1)),
  kind: z.enum(KINDS),
  /** A file's SHA-256, or a link's target. */
  content: z.string().max(4096),
  size: z.int().min(0),
  mode: z.int().min(0).max(0o777),
  /** It decides only which side of a conflict keeps the name. */
  mtime: z.int().min(0).max(253_402_300_799_000),
});
export type Entry = z.output<typeof entry>;
export type Shape = Omit<Entry, "path" | "vector">;

export function folderShape(mode: number): Shape {
  // Its owner must be able to fill it.
  return { kind: "folder", content: "", size: 0, mode: mode & 0o777 | 0o700, mtime: 0 };
}

export function goneShape({ mode }: Shape): Shape {
  return { kind: "gone", content: "", size: 0, mode, mtime: 0 };
}

export function sameContent(a: Shape, b: Shape): boolean {
  return a.kind === b.kind && a.content === b.content;
}

/** Whether `a` knows of every change that `b` does. */
export function includes(a: Vector, b: Vector): boolean {
  for (const writer in b) if ((a[writer] ?? 0) < b[writer]!) return false;
  return true;
}

export function joined(a: Vector, b: Vector): Vector {
  const both = { ...a };
  for (const writer in b) both[writer] = Math.max(both[writer] ?? 0, b[writer]!);
  return both;
}

/** Positive if `a` is to keep the name. Anything outlasts a deletion, and the stricter mode wins. */
export function outranks(a: Shape, b: Shape): number {
  return KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) || a.mtime - b.mtime ||
    compareText(a.content, b.content) || b.mode - a.mode;
}

/** Whether someone who has `ours` has nothing to learn from `theirs`. */
export function covers(ours: Entry | undefined, theirs: Entry): boolean {
  if (!ours || !includes(ours.vector, theirs.vector)) return false;
  return !includes(theirs.vector, ours.vector) ||
    sameContent(ours, theirs) && outranks(ours, theirs) >= 0;
}

/** `notes.txt` as `notes.LABEL.txt`, no longer than a name may be. */
export function labelled(path: string, label: string): string {
  const { dir, name, ext } = posix.parse(path);
  const [stem, end] = ext.length > 20 ? [[...name + ext], ""] : [[...name], ext];
  while (Buffer.byteLength(`${stem.join("")}.${label}${end}`) > LONGEST_NAME) stem.pop();
  return posix.join(dir, `${stem.join("")}.${label}${end}`);
}

/** It follows from the content, so hosts that settle one conflict apart make the same copy. */
export function conflictPath({ path, content }: Entry, attempt: number): string {
  return labelled(path, `conflict-${sha256(`${attempt} ${content}`).slice(0, 8)}`);
}

export function isConflictCopy(path: string): boolean {
  return /\.conflict-[0-9a-f]{8}(\.[^/]*)?$/.test(path);
}

/** `a` and `a/b`, for `a/b/c`. */
export function parentsOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}
