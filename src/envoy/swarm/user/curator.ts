/** What `muster-envoy curator` does. Files are read and written by the user's own process. */
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { PAYLOAD_LIMIT } from "../../../contract/swarm.ts";
import {
  artifactFile,
  type CatalogBody,
  label,
  platformPart,
} from "../../../contract/swarm_curator.ts";
import { AtomicFile } from "../../../lib/atomic_file.ts";
import { formatBytes } from "../../../lib/bytes.ts";
import { timestamp } from "../../../lib/clock.ts";
import { hasStatus, MusterError, STATUS, unlessMissing } from "../../../lib/errors.ts";
import { THIS_PLATFORM } from "../../../lib/executable.ts";
import { clearProgress, showProgress } from "../../../lib/progress_line.ts";
import { print, printJson, remark } from "../../../lib/terminal.ts";
import { entryStatement, nextBody, withFile, withTag } from "../../../swarm/catalog.ts";
import { chunkCount, Measure, readChunk, release } from "../../../swarm/chunks.ts";
import type { Line } from "../../../swarm/rpc.ts";
import { printArtifacts } from "../../../swarm/views.ts";
import type { StateFolder } from "../../state/folder.ts";
import { pullOpened } from "../pull.ts";
import { forCurator } from "../verbs.ts";
import { reachFor, reachNode } from "./access.ts";
import { Helper } from "./helper.ts";
import { requirePuddle } from "./key_file.ts";
import { checkedName, idFor, ownId } from "./names.ts";

/** Pushes of one artifact from several places take turns by trying again. */
const MOST_TRIES = 20;

interface Options {
  os?: string;
  arch?: string;
  json?: boolean;
}

export async function push(
  state: StateFolder,
  { reference, path }: { reference: string; path: string },
  { os = "any", arch = "any", tag = [], json }: Options & { tag?: string[] },
): Promise<void> {
  const [name, version] = split(reference);
  if (!version) throw new MusterError("invalid", `give a version too, as in ${name}:1.0.0`);
  [version, ...tag].forEach((own) => checkedName(label, own));
  [os, arch].forEach((own) => checkedName(platformPart, own));
  using node = await reachFor(state, "curator");
  const id = ownId(name);
  using helper = await Helper.require();
  const { blob, list } = await measure(path);
  const filename = checkedName(artifactFile.shape.filename, basename(path));
  const file = { ...blob, os, arch, filename, pushed_at: timestamp(Date.now()) };
  const edit = (body: CatalogBody): CatalogBody =>
    tag.reduce((own, name) => withTag(own, name, version), withFile(body, version, file));
  // Whatever is wrong with the entry shows before the file is copied.
  edit(await draft(node, name));

  if ((await node.call(forCurator.begin, { ...blob, bytes: list })).wanted) {
    for (let index = 0, count = chunkCount(blob.size); index < count; index++) {
      showProgress(`Storing: ${Math.floor(100 * index / count)}% of ${formatBytes(blob.size)}`);
      const bytes = await readChunk(path, index);
      await node.call(forCurator.put, { index, bytes }).finally(clearProgress);
      release(bytes);
    }
  }
  await publish({ node, helper }, name, edit);
  if (json) return printJson({ artifact_id: id, name, version, ...file });
  print(id);
  remark(`Pushed ${name}:${version} for ${os}/${arch}, ${formatBytes(blob.size)}.`);
}

export async function tag(state: StateFolder, reference: string, tag: string): Promise<void> {
  const [name, version = "latest"] = split(reference);
  checkedName(label, tag);
  using node = await reachFor(state, "curator");
  using helper = await Helper.require();
  const { tags } = await publish({ node, helper }, name, (body) => withTag(body, tag, version));
  remark(`${name}:${tag} is now ${tags.at(-1)!.version}.`);
}

export async function pull(
  state: StateFolder,
  reference: string,
  { os = THIS_PLATFORM.os, arch = THIS_PLATFORM.arch, out, json }: Options & { out?: string },
): Promise<void> {
  const [artifact, tag = "latest"] = split(reference);
  using node = await reachFor(state, "curator");
  const id = await idFor(node, artifact);
  const { name, version, file } = await node.call(forCurator.open, { id, tag, os, arch });
  const named = out !== undefined && !unlessMissing(() => Deno.statSync(out).isDirectory);
  const path = named ? out : join(out ?? ".", file.filename);
  // The publisher chose that name, and it could be .profile.
  if (!named && (existsSync(path) || file.filename.startsWith("."))) {
    throw new MusterError("conflict", `${path} exists already, or would be hidden`, {
      hint: "Name the file to write with --out.",
    });
  }
  using saved = new AtomicFile(path, { mode: 0o644 });
  await pullOpened(node, file, {
    write: (chunk) => saved.write(chunk),
    onProgress: (have) =>
      showProgress(`Fetching: ${formatBytes(have)} of ${formatBytes(file.size)}`),
  }).finally(clearProgress);
  saved.commit();
  if (json) return printJson({ artifact_id: id, name, version, ...file, path });
  print(path);
  remark(`Pulled ${name}:${version}, ${formatBytes(file.size)}.`);
}

export async function list(state: StateFolder, { json }: Options): Promise<void> {
  using node = await reachNode(state);
  const { artifacts } = await node.call(forCurator.list, {});
  if (json) printJson({ artifacts });
  else printArtifacts(artifacts);
}

/** `NAME:LABEL` */
function split(reference: string): [string, string | undefined] {
  const at = reference.indexOf(":");
  return at < 0 ? [reference, undefined] : [reference.slice(0, at), reference.slice(at + 1)];
}

async function measure(path: string): Promise<ReturnType<Measure["end"]>> {
  const stats = unlessMissing(() => Deno.statSync(path));
  if (!stats?.isFile) throw new MusterError("invalid", `${path} is not a file`);
  if (stats.size > PAYLOAD_LIMIT) {
    throw new MusterError("tooLarge", `an artifact may be at most ${formatBytes(PAYLOAD_LIMIT)}`);
  }
  const measure = new Measure();
  for (let index = 0; index < chunkCount(stats.size); index++) {
    const chunk = await readChunk(path, index);
    measure.add(chunk);
    release(chunk);
  }
  return measure.end();
}

async function draft(node: Line, name: string): Promise<CatalogBody> {
  const { entry, retention } = await node.call(forCurator.entry, { id: ownId(name) });
  return nextBody(entry?.body, { name, ...requirePuddle() }, { retention, now: Date.now() });
}

async function publish(
  { node, helper }: { node: Line; helper: Helper },
  name: string,
  edit: (body: CatalogBody) => CatalogBody,
): Promise<CatalogBody> {
  for (let tries = 1;; tries++) {
    const body = edit(await draft(node, name));
    try {
      const signature = await helper.sign(entryStatement(body));
      await node.call(forCurator.publish, { entry: { body, signature } });
      return body;
    } catch (error) {
      const lost = hasStatus(error, STATUS.conflict);
      if (!lost || tries === MOST_TRIES) throw error;
    }
  }
}
