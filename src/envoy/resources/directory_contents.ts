/** A directory's `purge` and `recursive`. */
import { sep } from "node:path";
import { KIB } from "../../lib/bytes.ts";
import { globMatcher } from "../../lib/glob.ts";
import { clip, count } from "../../lib/text.ts";
import type { directory } from "../../policy/resources/directory.ts";
import type { AttributesOf } from "../../policy/resources/resource_type.ts";
import { correctFile } from "./file.ts";
import { openEntry } from "./fs/folders.ts";
import { metadataDifferences, setMetadata, wantedMetadata } from "./fs/metadata.ts";
import { mountPoints, Spared, type Visitor, walk } from "./fs/tree.ts";
import type { Change, Host } from "./provider.ts";

type Attributes = AttributesOf<typeof directory>;
/** Is told of each difference, and how to end it. */
type Handler = (line: string, fix: () => void | Promise<void>) => void | Promise<void>;

/** The change, if any, that the things in an existing folder need. */
export async function checkContents(
  attributes: Attributes,
  host: Host,
): Promise<Change | undefined> {
  const { path } = attributes;
  const root = host.folders.realFolder(path)!;
  const spared = await Spared.below(path, host);
  if (spared.isFilled(root)) {
    throw new Error(
      `${path} holds an archive or a checkout, whose files are for that resource to manage`,
    );
  }
  const visit = async (handle: Handler): Promise<void> =>
    walk(root, await visitor(attributes, { spared, handle, signal: host.signal }), host.signal);

  const lines: string[] = [];
  await visit((line) => void lines.push(line));
  if (lines.length === 0) return undefined;
  const purged = lines.filter((line) => line.startsWith("-")).length;
  const what = [
    purged > 0 && `purges ${count(purged, "entry", "entries")}`,
    purged < lines.length && `corrects ${count(lines.length - purged, "entry", "entries")}`,
  ];
  return {
    action: "updated",
    summary: `${path}: ${what.filter(Boolean).join(", ")}`,
    diff: clip(lines.join("\n"), 16 * KIB) + "\n",
    apply: () => visit((_, fix) => fix()),
  };
}

async function visitor(
  attributes: Attributes,
  { spared, handle, signal }: { spared: Spared; handle: Handler; signal: AbortSignal },
): Promise<Visitor> {
  const { purge, recursive, keep = [], mode, file_mode } = attributes;
  const kept = keep.map(globMatcher);
  const mounts = [...mountPoints()];
  // Names become ids once, and not for every file.
  const { uid, gid } = await wantedMetadata(attributes, undefined, 0);
  const ids = { owner: uid?.toString(), group: gid?.toString() };
  const keptFolders: string[] = [];
  const fitsKeep = (name: string): boolean => kept.some((fits) => fits(name.replaceAll(sep, "/")));
  const holdsKept = async (path: string, name: string): Promise<boolean> => {
    let found = false;
    if (kept.length > 0) {
      await walk(path, (below) => !(found ||= fitsKeep(name + sep + below.name)), signal);
    }
    return found;
  };

  return async (entry) => {
    const { path, name, stats, at } = entry;
    if (spared.has(path)) return false;
    const folder = stats.isDirectory();
    const isKept = keptFolders.some((own) => path.startsWith(own)) ||
      fitsKeep(name);
    if (isKept && folder) keptFolders.push(path + sep);
    const needed = spared.leadsOn(path) || mounts.some((own) => own.startsWith(path + sep)) ||
      (folder && !isKept && await holdsKept(path, name));
    if (purge && !isKept && !needed) {
      // Deno removes a tree by descriptors, and follows no link inside it.
      await handle(`-${name}${folder ? "/" : ""}`, () => Deno.remove(at, { recursive: true }));
      return false;
    }
    if (recursive && (folder || stats.isFile())) {
      const wanted = await wantedMetadata({ ...ids, mode: folder ? mode : file_mode }, stats, 0);
      const differences = metadataDifferences(stats, wanted, attributes);
      const fix = (): void => {
        if (!folder) return correctFile(entry, wanted);
        using opened = openEntry(at, "folder");
        setMetadata(opened.fd, wanted);
      };
      if (differences.length > 0) await handle(` ${name}: ${differences.join(", ")}`, fix);
    }
    return Boolean(recursive) || !isKept;
  };
}
