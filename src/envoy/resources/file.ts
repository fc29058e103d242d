import { unlinkSync } from "node:fs";
import { file } from "../../policy/resources/file.ts";
import type { TreeFile } from "../../policy/tree/files.ts";
import {
  declaredContent,
  diffTo,
  holds,
  mayBePlanted,
  replaceFile,
  settledStamp,
  textContent,
} from "./fs/content.ts";
import { type Entry, inTheWay, openEntry } from "./fs/folders.ts";
import * as meta from "./fs/metadata.ts";
import { runValidator } from "./fs/validator.ts";
import { type Change, type Host, provider } from "./provider.ts";

/** A file, apart from its content. */
export interface WantedFile extends meta.Declared {
  path: string;
  state: "present" | "absent";
  validate?: string;
}

/** A file that has not been touched since it held a resource's content is not read again. */
const foundRight = new WeakMap<object, string>();

export const fileProvider = provider(file, {
  watches: ({ path }) => [path],

  async check(attributes, host): Promise<Change | undefined> {
    const { path, state, stream_edit: scripts = [] } = attributes;
    if (state === "absent") return checkFile(attributes, undefined, host);
    if (scripts.length > 0) {
      const { streamEdit } = await import("./stream_edit.ts");
      const declared = await declaredContent(attributes, host);
      return checkFile(attributes, await streamEdit({ path, scripts, declared }, host), host);
    }
    const entry = host.folders.find(path);
    const stamp = entry?.stats && settledStamp(entry.stats);
    const known = stamp !== undefined && foundRight.get(attributes) === stamp;
    const content = known ? undefined : await declaredContent(attributes, host);
    const change = await checkEntry(attributes, { entry, content }, host);
    if (!change && stamp !== undefined) foundRight.set(attributes, stamp);
    return change;
  },
});

/** The change, if any, that a file needs. Without `content`, what it holds is left alone. */
export function checkFile(
  wanted: WantedFile,
  content: TreeFile | undefined,
  host: Host,
): Promise<Change | undefined> {
  return checkEntry(wanted, { entry: host.folders.find(wanted.path), content }, host);
}

async function checkEntry(
  wanted: WantedFile,
  { entry, content }: { entry: Entry | undefined; content: TreeFile | undefined },
  host: Host,
): Promise<Change | undefined> {
  const { path } = wanted;
  const stats = entry?.stats;
  if (stats && !stats.isFile() && !stats.isSymbolicLink()) throw inTheWay(path, stats, "file");
  if (wanted.state === "absent") {
    return stats && { action: "removed", summary: path, apply: () => unlinkSync(entry.at) };
  }

  // With no content to put in its place, replacing a link would only leave an empty file.
  if (stats?.isSymbolicLink() && !content) throw inTheWay(path, stats, "file");
  const current = stats?.isFile() ? stats : undefined;
  const metadata = await meta.wantedMetadata(wanted, current, 0o644);
  const differences = current ? meta.metadataDifferences(current, metadata, wanted) : [];

  if (entry && current && (!content || await holds(entry, content))) {
    if (differences.length === 0) return undefined;
    const summary = `${path}: ${differences.join(", ")}`;
    return { action: "updated", summary, apply: () => correctFile(entry, metadata) };
  }
  const next = content ?? textContent("");
  const approve = (candidate: string): Promise<void> =>
    runValidator(wanted.validate, candidate, host);
  const what = [current ? "content" : "a link is replaced by the file", ...differences];
  return {
    action: stats ? "updated" : "created",
    summary: stats ? `${path}: ${what.join(", ")}` : path,
    diff: await diffTo(path, entry, next),
    apply: () => replaceFile(host.folders.prepare(path), next, { ...metadata, approve }),
  };
}

/** Sets the mode and owners of the regular file at an entry. */
export function correctFile(entry: Entry, metadata: meta.Metadata): void {
  using opened = openEntry(entry.at, "file");
  if (mayBePlanted(entry, opened)) {
    throw new Error(`${entry.at} has other hard links, in a folder that a user controls`);
  }
  meta.setMetadata(opened.fd, metadata);
}
