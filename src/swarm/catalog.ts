/** An artifact's signed entry: how it changes, how it is checked, and what it resolves to. */
import type { Orders } from "../contract/swarm.ts";
import type { ArtifactFile, CatalogBody, CatalogEntry } from "../contract/swarm_curator.ts";
import type { KeyChain } from "../contract/swarm_puddle.ts";
import { timestamp } from "../lib/clock.ts";
import { MusterError } from "../lib/errors.ts";
import { listSome } from "../lib/text.ts";
import {
  continues,
  founderOf,
  idOf,
  lineage,
  signedBy,
  type Statement,
  statement,
} from "./identity.ts";

export type Retention = Orders["curator"];
export type Version = CatalogBody["versions"][number];

export interface Wanted {
  /** A tag or a version. */
  tag: string;
  os: string;
  arch: string;
}

export function entryStatement(body: CatalogBody): Statement {
  const fileParts = (
    file: ArtifactFile,
  ): unknown[] => [
    file.os,
    file.arch,
    file.filename,
    file.size,
    file.sha256,
    file.chunks_sha256,
    file.pushed_at,
  ];
  return statement(
    "artifact",
    ...[body.artifact_id, body.name, body.publisher, body.serial, body.updated_at],
    body.versions.map(({ version, platforms }) => [version, platforms.map(fileParts)]),
    body.tags.map(({ tag, version }) => [tag, version]),
  );
}

/** Throws unless the entry is signed by the puddle that the id was made from. */
export function verifyEntry({ body, signature }: CatalogEntry, id: string): void {
  const keys = lineage(body.publisher, body.chain);
  const own = keys && body.artifact_id === id && idOf(keys[0]!, body.name) === id;
  if (own && signedBy(body.publisher, entryStatement(body), signature)) return;
  throw new MusterError("forbidden", `the entry of ${body.name} is not signed by its publisher`);
}

/** Throws unless `next` may follow `held`: no retired key signed it, and no file has been swapped. */
export function requireSuccession(held: CatalogBody, next: CatalogBody): void {
  if (!continues(next.chain, held.chain)) {
    throw new MusterError("forbidden", `the key that signed ${next.name} has been retired`, {
      hint: 'Bring the new one here with "muster-envoy puddle join".',
    });
  }
  if (next.serial <= held.serial) {
    throw new MusterError("conflict", `${next.name} has changed meanwhile`);
  }
  const before = new Map(held.versions.map((own) => [own.version, own]));
  for (const { version, platforms } of next.versions) {
    for (const file of platforms) requireUnswapped(held.name, before.get(version), file);
  }
}

/** The start of an artifact's next entry, less what retention has taken. */
export function nextBody(
  held: CatalogBody | undefined,
  { name, key, chain }: { name: string; key: string; chain: KeyChain },
  { retention, now }: { retention: Retention; now: number },
): CatalogBody {
  return {
    artifact_id: idOf(founderOf(key, chain), name),
    name,
    publisher: key,
    chain,
    serial: (held?.serial ?? 0) + 1,
    updated_at: timestamp(now),
    versions: held ? retained(held, retention, now) : [],
    tags: held?.tags ?? [],
  };
}

export function withFile(body: CatalogBody, version: string, file: ArtifactFile): CatalogBody {
  if (version === "latest" || body.tags.some(({ tag }) => tag === version)) {
    throw new MusterError("invalid", `"${version}" is a tag, and cannot be a version as well`);
  }
  const old = body.versions.find((own) => own.version === version);
  requireUnswapped(body.name, old, file);
  if (!old) return { ...body, versions: [...body.versions, { version, platforms: [file] }] };
  if (fileFor(old, file)) return body;
  const grown = { version, platforms: [...old.platforms, file] };
  return { ...body, versions: body.versions.map((own) => own === old ? grown : own) };
}

export function withTag(body: CatalogBody, tag: string, of: string): CatalogBody {
  const { version } = versionOf(body, of);
  if (body.versions.some((own) => own.version === tag)) {
    throw new MusterError("invalid", `"${tag}" is a version, and cannot be a tag as well`);
  }
  return { ...body, tags: [...body.tags.filter((own) => own.tag !== tag), { tag, version }] };
}

/** The versions that are tagged, among the newest, or still young. */
export function retained(body: CatalogBody, rules: Retention, now: number): Version[] {
  const tagged = new Set(body.tags.map(({ version }) => version));
  return body.versions.filter(({ version, platforms }, index) =>
    tagged.has(version) || index >= body.versions.length - rules.keepVersions ||
    platforms.some(({ pushed_at }) => now - Date.parse(pushed_at) < rules.retentionMs)
  );
}

/** Until it is set as a tag, `latest` is the version that was begun last. */
export function findVersion(body: CatalogBody, label: string): Version | undefined {
  const name = body.tags.find(({ tag }) => tag === label)?.version ?? label;
  return name === "latest"
    ? body.versions.at(-1)
    : body.versions.find((own) => own.version === name);
}

/** The file that fits a platform most closely. */
export function resolve(
  body: CatalogBody,
  { tag, os, arch }: Wanted,
  { retention, now }: { retention: Retention; now: number },
): { version: Version; file: ArtifactFile } {
  const version = versionOf(body, tag);
  const name = `${body.name} ${version.version}`;
  if (!retained(body, retention, now).includes(version)) {
    throw new MusterError("gone", `${name} is past swarm.curator.retention`);
  }
  const fits = [{ os, arch }, { os, arch: "any" }, { os: "any", arch }, { os: "any", arch: "any" }];
  const file = fits.map((platform) => fileFor(version, platform)).find(Boolean);
  if (file) return { version, file };
  throw new MusterError("notFound", `${name} has no file for ${os}/${arch}`, {
    hint: `It has ${listSome(version.platforms.map((own) => `${own.os}/${own.arch}`))}.`,
  });
}

export function blockedRefusal(name: string): MusterError {
  return new MusterError("forbidden", `the artifact ${name} has been blocked by an admin`);
}

function versionOf(body: CatalogBody, label: string): Version {
  const version = findVersion(body, label);
  if (version) return version;
  const known = [
    ...body.tags.map(({ tag }) => tag),
    ...body.versions.map((own) => own.version).reverse(),
  ];
  throw new MusterError("notFound", `${body.name} has no tag or version "${label}"`, {
    hint: known.length > 0 ? `It has ${listSome(known)}.` : undefined,
  });
}

function fileFor(
  { platforms }: Version,
  { os, arch }: Omit<Wanted, "tag">,
): ArtifactFile | undefined {
  return platforms.find((own) => own.os === os && own.arch === arch);
}

function requireUnswapped(name: string, version: Version | undefined, file: ArtifactFile): void {
  const old = version && fileFor(version, file);
  const fields = ["sha256", "chunks_sha256", "filename"] as const;
  if (!old || fields.every((field) => old[field] === file[field])) return;
  const message = `${name} ${version.version} already has another file for ${file.os}/${file.arch}`;
  throw new MusterError("invalid", message, { hint: "A version never changes: give a new one." });
}
