/** Where a replica is, and reading and writing the objects beside it. */
import { readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { inPieces, saveWhole } from "../../../../lib/byte_streams.ts";
import { formatBytes, MIB } from "../../../../lib/bytes.ts";
import { MINUTE } from "../../../../lib/duration.ts";
import { describeError, errorCode, MusterError } from "../../../../lib/errors.ts";
import { oneLine } from "../../../../lib/text.ts";
import { readUpTo } from "../../../platform/http/answers.ts";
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

/** An index of very many files is the largest object. */
const MOST = { object: 256 * MIB, xml: 4 * MIB };

function bucketStore(site: Bucket, signal: AbortSignal | undefined): ObjectStore {
  const server = site.endpoint?.replace(/\/+$/, "") ?? `https://s3.${site.region}.amazonaws.com`;
  const root = `${site.prefix}files/`;
  const unusable = (why: string): MusterError =>
    new MusterError("unavailable", `the bucket ${site.bucket} cannot be used: ${why}`);
  const unreachable = (error: unknown): never => {
    const why = describeError(error instanceof Error && error.cause || error);
    throw new MusterError("unavailable", `cannot reach ${server}: ${why}`);
  };

  /** Gives nothing if there is no such object to read or to remove. */
  const send = async (
    path: string,
    { most = MOST.xml, ...init }: RequestInit & { most?: number } = {},
  ): Promise<Uint8Array | undefined> => {
    const { AwsClient } = await import("aws4fetch");
    const limit = AbortSignal.any([AbortSignal.timeout(5 * MINUTE), ...signal ? [signal] : []]);
    const response = await new AwsClient({ ...site, service: "s3", retries: 2 })
      // Credentials go only where the settings say.
      .fetch(`${server}/${site.bucket}${path}`, { ...init, redirect: "manual", signal: limit })
      .catch(unreachable);
    const room = response.ok ? most : MOST.xml;
    const body = await readUpTo(response, room).catch(unreachable);
    if (body.length > room) throw unusable(`it answered with more than ${formatBytes(room)}`);
    if (response.ok) return body;
    const [code, message] = ["Code", "Message"].map((tag) => tagsIn(body, tag)[0]);
    if (response.status === 404 && code === "NoSuchKey" && init.method !== "PUT") return undefined;
    throw unusable(oneLine(message ?? "", 300) || `it answered ${response.status}`);
  };

  return {
    put: async (name, body) => void await send(`/${root}${name}`, { method: "PUT", body }),
    get: (name) => send(`/${root}${name}`, { most: MOST.object }),
    remove: async (name) => void await send(`/${root}${name}`, { method: "DELETE" }),
    async list(folder): Promise<string[]> {
      const [prefix, names] = [`${root}${folder}/`, [] as string[]];
      for (let more = true; more;) {
        const after = prefix + (names.at(-1) ?? "");
        const query = new URLSearchParams({ "list-type": "2", prefix, "start-after": after });
        const page = await send(`?${query}`);
        const [keys, [truncated]] = [tagsIn(page, "Key"), tagsIn(page, "IsTruncated")];
        more = truncated === "true";
        // A proxy's page must not pass for an empty folder, nor a page that repeats go on for ever.
        const sound = more ? (keys.at(-1) ?? "") > after : truncated === "false";
        if (!sound || !keys.every((key) => key.startsWith(prefix))) {
          throw unusable("it does not list its objects as S3 does");
        }
        for (const key of keys) names.push(key.slice(prefix.length));
      }
      return names;
    },
  };
}

/** Our names hold nothing that XML would escape. */
function tagsIn(xml: Uint8Array | undefined, tag: string): string[] {
  const found = new TextDecoder().decode(xml).matchAll(new RegExp(`<${tag}>([^<]*)</${tag}>`, "g"));
  return [...found].map((match) => match[1]!);
}
