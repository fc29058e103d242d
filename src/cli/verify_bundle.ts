/** Checks an audit bundle, with no server. */
import type { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { parse } from "csv-parse";
// @ts-types="@types/yauzl"
import yauzl from "yauzl";
import {
  AUDIT_LOG,
  BUNDLE_PURPOSE,
  type BundleManifest,
  bundleManifest,
  MANIFEST,
  SIGNATURE,
} from "../contract/audit_bundle.ts";
import { AUDIT_COLUMNS, type AuditRow, entryHash } from "../contract/audit_hash.ts";
import { formatBytes, MIB } from "../lib/bytes.ts";
import { unescapeCell } from "../lib/csv.ts";
import { sha256Of } from "../lib/digest.ts";
import { describeError, MusterError, unlessMissing } from "../lib/errors.ts";
import { Verifier } from "../lib/signing.ts";

export interface BundleVerdict {
  valid: boolean;
  problems: string[];
  /** Whether the signing key was one that the caller gave, and not just the bundle's own word. */
  key_checked: boolean;
  manifest: BundleManifest | null;
}

type Files = Map<string, { size: number; open(): Promise<Readable> }>;

const MANIFEST_LIMIT = 64 * MIB;
const RECORD_LIMIT = 64 * MIB;

export async function verifyBundle(path: string, key?: string): Promise<BundleVerdict> {
  if (!unlessMissing(() => Deno.statSync(path))?.isFile) {
    throw new MusterError("notFound", `there is no file ${path}`);
  }
  const problems: string[] = [];
  let manifest: BundleManifest | null = null;
  let zip: yauzl.ZipFile | undefined;
  try {
    zip = await yauzl.openPromise(path, { autoClose: false, strictFileNames: true }).catch(
      (error) => {
        throw new Error(`it is not a whole zip file: ${describeError(error)}`);
      },
    );
    const files = await filesOf(zip);
    manifest = await signedManifest(files, key);
    problems.push(...await digestProblems(files, manifest));
    await followChain(await opened(files, AUDIT_LOG), manifest.audit_chain);
  } catch (error) {
    problems.push(describeError(error));
  } finally {
    zip?.close();
  }
  return { valid: problems.length === 0, problems, key_checked: key !== undefined, manifest };
}

async function filesOf(zip: yauzl.ZipFile): Promise<Files> {
  const files: Files = new Map();
  for await (const entry of zip.eachEntry()) {
    const { fileName, uncompressedSize: size } = entry;
    // Programs differ on which of the two they unpack.
    if (files.has(fileName)) throw new Error(`${fileName} is in it twice`);
    if (!fileName.endsWith("/")) {
      files.set(fileName, {
        size,
        open: () => zip.openReadStreamPromise(entry),
      });
    }
  }
  return files;
}

function opened(files: Files, name: string, limit = Infinity): Promise<Readable> {
  const file = files.get(name);
  if (!file) throw new Error(`${name} is missing`);
  if (file.size > limit) throw new Error(`${name} is larger than ${formatBytes(limit)}`);
  return file.open();
}

async function signedManifest(files: Files, key: string | undefined): Promise<BundleManifest> {
  const bytes = await buffer(await opened(files, MANIFEST, MANIFEST_LIMIT));
  const signature = await buffer(await opened(files, SIGNATURE, 64));
  const manifest = await Promise.try(() => bundleManifest.parse(JSON.parse(bytes.toString())))
    .catch(() => {
      throw new Error(`${MANIFEST} is damaged, or was made by a newer Muster`);
    });
  if (key !== undefined && key !== manifest.public_key) {
    throw new Error(`it names the key ${manifest.public_key}, and not the one given`);
  }
  if (new Verifier(manifest.public_key).verify(BUNDLE_PURPOSE, bytes, signature)) return manifest;
  throw new Error(`the signature does not match ${MANIFEST}`);
}

async function digestProblems(files: Files, { artifacts }: BundleManifest): Promise<string[]> {
  const listed = new Set([MANIFEST, SIGNATURE, ...artifacts.map(({ path }) => path)]);
  const problems = [...files.keys()].filter((name) => !listed.has(name))
    .map((name) => `${name} is not in the manifest`);
  for (const { path, size, sha256 } of artifacts) {
    const file = files.get(path);
    const digest = file?.size === size && await file.open().then(sha256Of).catch(() => "");
    if (digest !== sha256) problems.push(`${path} ${file ? "was changed" : "is missing"}`);
  }
  return problems;
}

async function followChain(csv: Readable, chain: BundleManifest["audit_chain"]): Promise<void> {
  const parser = parse({ from: 2, record_delimiter: "\r\n", max_record_size: RECORD_LIMIT });
  // A failure of either reaches the loop below.
  pipeline(csv, parser).catch(() => {});
  let previous: { id?: number; hash: string } = { hash: chain.prev_hash };
  let entries = 0;
  for await (const cells of parser as AsyncIterable<string[]>) {
    const named = AUDIT_COLUMNS.map((column, at) => [column, unescapeCell(cells[at] ?? "")]);
    const row: AuditRow = { ...Object.fromEntries(named), id: Number(cells[0]) };
    if (entryHash(row) !== row.hash) throw new Error(`audit entry ${row.id} was edited`);
    if (row.prev_hash !== previous.hash || row.id - 1 !== (previous.id ?? row.id - 1)) {
      throw new Error(`audit entry ${row.id} does not follow the one before it`);
    }
    previous = row;
    entries++;
  }
  if (entries === chain.entries && previous.hash === chain.head) return;
  throw new Error("the audit log does not end where the manifest says");
}
