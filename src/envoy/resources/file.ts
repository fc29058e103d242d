import { unlinkSync } from "node:fs";
import { file } from "../../policy/resources/file.ts";
import type { AttributesOf } from "../../policy/resources/resource_type.ts";
import type { TreeFile } from "../../policy/tree/files.ts";
import { diffTo, holds, mayBePlanted, replaceFile, textContent } from "./fs/content.ts";
import { type Entry, inTheWay, openEntry } from "./fs/folders.ts";
import { type Metadata, metadataDifferences, setMetadata, wantedMetadata } from "./fs/metadata.ts";
import { runValidator } from "./fs/validator.ts";
import { type Change, type Host, provider } from "./provider.ts";

type Attributes = AttributesOf<typeof file>;

export const fileProvider = provider(file, {
  watches: ({ path }) => [path],

  async check(attributes, host): Promise<Change | undefined> {
    const { path } = attributes;
    const entry = host.folders.find(path);
    const stats = entry?.stats;
    if (stats && !stats.isFile() && !stats.isSymbolicLink()) throw inTheWay(path, stats, "file");
    if (attributes.state === "absent") {
      return stats && { action: "removed", summary: path, apply: () => unlinkSync(entry.at) };
    }

    const content = await wantedContent(attributes, host);
    // With no content to put in its place, replacing a link would only leave an empty file.
    if (stats?.isSymbolicLink() && !content) throw inTheWay(path, stats, "file");
    const current = stats?.isFile() ? stats : undefined;
    const metadata = await wantedMetadata(attributes, current, 0o644);
    const differences = current ? metadataDifferences(current, metadata, attributes) : [];

    if (entry && current && (!content || await holds(entry, content))) {
      if (differences.length === 0) return undefined;
      const summary = `${path}: ${differences.join(", ")}`;
      return { action: "updated", summary, apply: () => correct(entry, metadata) };
    }
    const next = content ?? textContent("");
    const approve = (candidate: string): Promise<void> =>
      runValidator(attributes.validate, candidate, host);
    const what = [current ? "content" : "a link is replaced by the file", ...differences];
    return {
      action: stats ? "updated" : "created",
      summary: stats ? `${path}: ${what.join(", ")}` : path,
      diff: await diffTo(path, entry, next),
      apply: () => replaceFile(host.folders.prepare(path), next, { ...metadata, approve }),
    };
  },
});

async function wantedContent(
  { content, template, source }: Attributes,
  host: Host,
): Promise<TreeFile | undefined> {
  if (source !== undefined) return host.source(source);
  const text = template === undefined ? content : await host.template(template);
  return text === undefined ? undefined : textContent(text);
}

function correct(entry: Entry, metadata: Metadata): void {
  using opened = openEntry(entry.at, "file");
  if (mayBePlanted(entry, opened)) {
    throw new Error(`${entry.at} has other hard links, in a folder that a user controls`);
  }
  setMetadata(opened.fd, metadata);
}
