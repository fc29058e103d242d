import { createHash } from "node:crypto";
import { unlinkSync } from "node:fs";
import { join } from "node:path";
import { listSome } from "../../lib/text.ts";
import { slicer } from "../../lib/timers.ts";
import { archive } from "../../policy/resources/archive.ts";
import type { Checksum } from "../../policy/resources/fetched.ts";
import type { AttributesOf } from "../../policy/resources/resource_type.ts";
import { digestOf, streamOf } from "../../policy/tree/files.ts";
import * as manifests from "./archive/manifest.ts";
import { place, removeEntries } from "./archive/place.ts";
import { Staging } from "./archive/unpack.ts";
import { ensureFolder } from "./directory.ts";
import { digestAt, streamAt } from "./fs/content.ts";
import { type Entry, Folders } from "./fs/folders.ts";
import { wantedMetadata } from "./fs/metadata.ts";
import { type Change, foresee, type Host, provider } from "./provider.ts";
import { refuseOnWindows } from "./system/commands.ts";
import { fetchChecked } from "./system/fetch.ts";

type Attributes = AttributesOf<typeof archive>;
type Entries = manifests.Manifest["entries"];

export const archiveProvider = provider(archive, {
  watches: ({ path }) => [path],

  async check(attributes, host): Promise<Change | undefined> {
    refuseOnWindows("archive");
    const { path, state, strip_components, owner, group } = attributes;
    const manifest = manifests.readManifest(path, host);
    // A file that another resource manages is that resource's, or the two would take turns.
    const { paths: managed } = await host.around.managedByOthers();
    const isOurs = (name: string): boolean => !managed.has(join(path, name));
    const before = manifest?.entries.filter(([name]) => isOurs(name)) ?? [];
    if (state === "absent") {
      const apply = (): void => {
        removeEntries(path, before);
        unlinkSync(host.folders.find(manifests.manifestPath(path, host))!.at);
      };
      return manifest && { action: "removed", summary: path, apply };
    }

    const recipe = JSON.stringify([
      await identify(attributes, host),
      strip_components,
      owner,
      group,
    ]);
    const drifted = manifest?.recipe === recipe ? await driftedAmong(before, path) : undefined;
    if (drifted?.length === 0) return undefined;
    await foresee(host, () => {
      if (attributes.file !== undefined) archiveAt(attributes.file, host);
      return wantedMetadata(attributes, undefined, 0);
    });
    return {
      action: manifest ? "updated" : "created",
      summary: manifest ? `${path}: ${drifted ? listSome(drifted) : "another archive"}` : path,
      async apply(): Promise<void> {
        const { uid, gid } = await wantedMetadata(attributes, undefined, 0);
        await using staging = new Staging(path, host);
        const staged = await staging.unpack(contentOf(attributes, host), strip_components);
        await ensureFolder({ path, owner, group }, host);
        const kinds = new Map(staged.map(({ name, stats }) => [name, stats.isDirectory()]));
        removeEntries(
          path,
          before.filter(([name, stamp]) => kinds.get(name) !== (stamp === manifests.FOLDER_STAMP)),
        );
        const entries = new Map<string, string>();
        const pause = slicer();
        for (const own of staged.filter(({ name, stats }) => isOurs(name) || stats.isDirectory())) {
          entries.set(own.name, await place(own, join(path, own.name), { uid, gid }));
          await pause();
        }
        await manifests.writeManifest(path, { recipe, entries: [...entries] }, host);
      },
    };
  },
});

/** The archive's digest. In a dry run, an earlier resource may not have made a `file` yet. */
async function identify({ checksum, source, file }: Attributes, host: Host): Promise<string> {
  if (checksum) return checksum.hex;
  if (source !== undefined) return await digestOf(host.source(source));
  const entry = file === undefined ? undefined : host.folders.find(file);
  return entry?.stats?.isFile() ? await digestAt(entry, "sha256") : "";
}

function contentOf(attributes: Attributes, host: Host): AsyncIterable<Uint8Array> {
  const { url, headers, checksum, source, file } = attributes;
  if (url !== undefined) return fetchChecked({ url, headers, checksum: checksum! }, host);
  if (source !== undefined) return verified(streamOf(host.source(source)), checksum);
  return verified(streamAt(archiveAt(file!, host)), checksum);
}

function archiveAt(file: string, { folders }: Host): Entry {
  const entry = folders.find(file);
  if (!entry?.stats?.isFile()) throw new Error(`there is no file ${file}`);
  return entry;
}

async function* verified(
  chunks: AsyncIterable<Uint8Array>,
  checksum: Checksum | undefined,
): AsyncGenerator<Uint8Array> {
  if (!checksum) return yield* chunks;
  const digest = createHash(checksum.algorithm);
  for await (const chunk of chunks) {
    digest.update(chunk);
    yield chunk;
  }
  const got = digest.digest("hex");
  if (got !== checksum.hex) throw new Error(`the archive has the digest ${got}, and is not used`);
}

async function driftedAmong(entries: Entries, root: string): Promise<string[]> {
  using folders = new Folders();
  const pause = slicer();
  const drifted: string[] = [];
  for (const [index, [name, stamp]] of entries.entries()) {
    const path = join(root, name);
    const { stats } = folders.find(path) ?? {};
    const linked = stamp === manifests.FOLDER_STAMP && stats?.isSymbolicLink();
    if (!linked && manifests.stampOf(stats) !== stamp) drifted.push(name);
    if (index % 200 === 0) folders.forget();
    await pause();
  }
  return drifted;
}
