/** Where a replica is, and reading and writing the objects beside it. */
import { readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { inPieces, saveWhole } from "../../../../lib/byte_streams.ts";
import { MINUTE } from "../../../../lib/duration.ts";
import { describeError, errorCode, MusterError } from "../../../../lib/errors.ts";
import type { Settings } from "../../../platform/settings/schema.ts";

export type Whereabouts =
  & { url: string }
  & Pick<
    Settings["backup"],
    "endpoint" | "region" | "access_key_id" | "secret_access_key"
  >;

export interface Bucket {
  bucket: string;
  prefix: string;
  endpoint: string | undefined;
  region: string;
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken: string | undefined;
}

export type Site = Bucket | { folder: string };

/** Names are of letters, digits, dots and one slash at most. */
export interface ObjectStore {
  put(name: string, bytes: Uint8Array<ArrayBuffer>): Promise<void>;
  get(name: string): Promise<Uint8Array | undefined>;
  /** The names within a folder, without that, in order. */
  list(folder: string): Promise<string[]>;
  remove(name: string): Promise<void>;
}

export function siteOf({ url, endpoint, region, ...given }: Whereabouts): Site {
  if (url.startsWith("file://")) return { folder: url.slice("file://".length) };
  const [bucket, ...path] = url.slice("s3://".length).split("/").filter(Boolean);
  const accessKeyId = given.access_key_id ?? Deno.env.get("AWS_ACCESS_KEY_ID");
  const secretAccessKey = given.secret_access_key ?? Deno.env.get("AWS_SECRET_ACCESS_KEY");
  if (!accessKeyId || !secretAccessKey) {
    throw new MusterError("invalid", `there are no credentials for ${url}`, {
      hint: "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or, for a server, " +
        "backup.access_key_id and backup.secret_access_key.",
    });
  }
  const sessionToken = given.access_key_id ? undefined : Deno.env.get("AWS_SESSION_TOKEN");
  const prefix = path.map((part) => `${part}/`).join("");
  return { bucket: bucket!, prefix, endpoint, region, accessKeyId, secretAccessKey, sessionToken };
}

/** The objects under `files/`. Litestream has `db/`. */
export function openStore(site: Site, signal?: AbortSignal): ObjectStore {
  return "folder" in site ? folderStore(join(site.folder, "files")) : bucketStore(site, signal);
}

function folderStore(root: string): ObjectStore {
  const missing = (error: unknown): undefined => {
    if (errorCode(error) !== "ENOENT") throw error;
  };
  return {
    put: async (name, bytes) => void await saveWhole(join(root, name), inPieces(bytes)),
    get: (name) => readFile(join(root, name)).catch(missing),
    list: async (folder) =>
      (await readdir(join(root, folder)).catch(missing) ?? [])
        .filter((name) => !name.startsWith(".")).sort(),
    remove: (name) => rm(join(root, name), { force: true }),
  };
}

function bucketStore(site: Bucket, signal: AbortSignal | undefined): ObjectStore {
  const server = site.endpoint?.replace(/\/+$/, "") ?? `https://s3.${site.region}.amazonaws.com`;
  const root = `${site.prefix}files/`;
  const send = async (path: string, init: RequestInit = {}): Promise<Uint8Array | undefined> => {
    const { AwsClient } = await import("aws4fetch");
    const limits = [AbortSignal.timeout(5 * MINUTE), ...signal ? [signal] : []];
    const response = await new AwsClient({ ...site, service: "s3", retries: 2 })
      .fetch(`${server}/${site.bucket}${path}`, { ...init, signal: AbortSignal.any(limits) })
      .catch((error) => {
        const why = describeError(error instanceof Error && error.cause || error);
        throw new MusterError("unavailable", `cannot reach ${server}: ${why}`);
      });
    const body = await response.bytes();
    if (response.ok) return body;
    const [code, message] = ["Code", "Message"].map((tag) => tagsIn(body, tag)[0]);
    if (code === "NoSuchKey") return undefined;
    const why = message ?? `it answered ${response.status}`;
    throw new MusterError("unavailable", `the bucket ${site.bucket} cannot be used: ${why}`);
  };
  return {
    put: async (name, body) => void await send(`/${root}${name}`, { method: "PUT", body }),
    get: (name) => send(`/${root}${name}`),
    remove: async (name) => void await send(`/${root}${name}`, { method: "DELETE" }),
    async list(folder): Promise<string[]> {
      const [prefix, keys] = [`${root}${folder}/`, [] as string[]];
      for (let more = true; more;) {
        const query = { "list-type": "2", prefix, "start-after": keys.at(-1) ?? prefix };
        const page = await send(`?${new URLSearchParams(query)}`);
        keys.push(...tagsIn(page, "Key"));
        more = tagsIn(page, "IsTruncated")[0] === "true";
      }
      return keys.map((key) => key.slice(prefix.length));
    },
  };
}

/** Our names hold nothing that XML would escape. */
function tagsIn(xml: Uint8Array | undefined, tag: string): string[] {
  const found = new TextDecoder().decode(xml).matchAll(new RegExp(`<${tag}>([^<]*)</${tag}>`, "g"));
  return [...found].map((match) => match[1]!);
}
