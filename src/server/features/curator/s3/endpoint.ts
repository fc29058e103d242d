import { Buffer } from "node:buffer";
import { join } from "node:path";
import { OCTETS, PAYLOAD_LIMIT } from "../../../../contract/swarm.ts";
import type { ArtifactFile, S3Credential } from "../../../../contract/swarm_curator.ts";
import { MIB } from "../../../../lib/bytes.ts";
import { MusterError } from "../../../../lib/errors.ts";
import type { Log } from "../../../../lib/log.ts";
import { download } from "../../../platform/http/download.ts";
import type { Settings } from "../../../platform/settings/schema.ts";
import { shut, type Substrate } from "../../swarm/mod.ts";
import { contentOf } from "./body.ts";
import { Bucket, type BucketDeps, placeOf } from "./bucket.ts";
import { allows } from "./credentials.ts";
import { listing } from "./listing.ts";
import { Multipart } from "./multipart.ts";
import { isSigned, pathOf, verifySignature } from "./signature.ts";
import { errorXml, s3Error, xml } from "./xml.ts";

interface Deps extends BucketDeps {
  root: string;
  swarm: Substrate;
  settings: Pick<Settings, "swarm">;
  log: Log;
}

interface Call {
  request: Request;
  query: URLSearchParams;
  key: string;
  credential: S3Credential;
  source: string;
}

const BUCKET = "curator";
/** Any other parameter names an operation that we do not have, such as `acl` or `tagging`. */
const KNOWN_PARAMETERS =
  /^(x-id|X-Amz-.*|uploads|uploadId|partNumber|location|list-type|prefix|delimiter|max-keys|marker|start-after|continuation-token|encoding-type|fetch-owner)$/;

/** S3 on the API's port, in path style. Its requests are told from others by how they are signed. */
export class S3Endpoint {
  readonly #bucket: Bucket;
  readonly #multipart: Multipart;
  readonly #limit: number;

  constructor(private readonly deps: Deps) {
    this.#bucket = new Bucket(deps);
    this.#limit = Math.min(PAYLOAD_LIMIT, deps.settings.swarm.quota);
    this.#multipart = new Multipart(join(deps.root, "swarm/parts"), this.#limit, deps.clock);
  }

  answer(request: Request, source: string): Promise<Response> | undefined {
    if (!isSigned(request)) return undefined;
    return this.#route(request, source).catch((error) => {
      if (error instanceof MusterError) return errorXml(error);
      this.deps.log.error("an S3 request failed", { error });
      return errorXml(new MusterError("internal", "the server failed; its log has the cause"));
    });
  }

  collect(): Promise<void> {
    return this.#multipart.collect();
  }

  async #route(request: Request, source: string): Promise<Response> {
    const { credentials, swarm: { gates }, clock } = this.deps;
    const secretOf = (id: string): string | undefined =>
      credentials.find(id) && credentials.secretOf(id);
    const credential = credentials.find(verifySignature(request, secretOf, clock()))!;
    if (!gates.ajar.includes("curator")) throw shut("curator");
    const url = new URL(request.url);
    const [{ method }, query] = [request, url.searchParams];
    const [, bucket, key = ""] = /^\/([^/]*)(?:\/(.*))?$/s.exec(pathOf(url))!;
    if (query.keys().some((name) => !KNOWN_PARAMETERS.test(name))) throw unsupported();
    if (!bucket && method === "GET") {
      const Bucket = { Name: BUCKET, CreationDate: credential.created_at };
      return xml("ListAllMyBucketsResult", { Owner: { ID: "muster" }, Buckets: { Bucket } });
    }
    if (bucket !== BUCKET) throw s3Error(404, "NoSuchBucket", `the one bucket is "${BUCKET}"`);
    if (key) return await this.#object({ request, query, key, credential, source });
    // Clients make sure of a bucket by making it.
    if (method === "HEAD" || method === "PUT") return new Response(null);
    if (method !== "GET" || query.has("uploads")) throw unsupported();
    if (query.has("location")) return xml("LocationConstraint", {});
    const visible = this.#bucket.objects().filter(({ artifact }) =>
      allows(credential.scope, "read", artifact)
    );
    return listing(BUCKET, visible, query);
  }

  async #object(call: Call): Promise<Response> {
    const { request, query, key, credential: { scope } } = call;
    const reads = request.method === "GET" || request.method === "HEAD";
    if (!allows(scope, reads ? "read" : "write", key.split("/")[0]!)) {
      throw new MusterError("forbidden", `this key's scope is ${scope}`);
    }
    if (reads && query.has("uploadId") || request.headers.has("x-amz-copy-source")) {
      throw unsupported();
    }
    return reads ? await this.#read(request, this.#bucket.require(key)) : await this.#write(call);
  }

  async #read({ method, headers: given }: Request, file: ArtifactFile): Promise<Response> {
    const { size, sha256, filename, pushed_at, chunks_sha256: id } = file;
    const range = rangeOf(given.get("range"), size);
    const { start, end } = range ?? { start: 0, end: size };
    const store = method === "GET" && await this.deps.relay.storeWith(file);
    const body = store
      ? ReadableStream.from(this.deps.swarm.origin.paced(store.stream(id, start, end)))
      : "";
    const { headers } = download("", {
      filename,
      type: OCTETS.contentType,
      headers: {
        "etag": `"${sha256}"`,
        "last-modified": new Date(pushed_at).toUTCString(),
        "accept-ranges": "bytes",
        "content-length": String(end - start),
        ...range && { "content-range": `bytes ${start}-${end - 1}/${size}` },
      },
    });
    return new Response(body || null, { status: range ? 206 : 200, headers });
  }

  async #write({ request, query, key, credential, source }: Call): Promise<Response> {
    const [{ method }, id] = [request, query.get("uploadId")];
    if (method === "DELETE" && !id) throw unsupported();
    const place = placeOf(key);
    const owner = `${credential.access_key_id} ${key}`;
    const by = { name: `s3:${credential.name}`, source };
    const stored = (etag: string): Response =>
      new Response(null, { headers: { etag: `"${etag}"` } });
    const about = { Bucket: BUCKET, Key: key };
    if (method === "PUT") {
      const content = contentOf(request, this.#limit);
      if (!id) return stored((await this.#bucket.put(place, content, by)).sha256);
      return stored(
        await this.#multipart.put({ id, owner, number: Number(query.get("partNumber")) }, content),
      );
    }
    if (method === "POST" && query.has("uploads")) {
      return xml("InitiateMultipartUploadResult", {
        ...about,
        UploadId: this.#multipart.begin(owner),
      });
    }
    if (!id) throw unsupported();
    if (method === "DELETE") {
      return await this.#multipart.end(id, owner).then(() => new Response(null, { status: 204 }));
    }
    const manifest = Buffer.concat(await Array.fromAsync(contentOf(request, 4 * MIB))).toString();
    const { sha256 } = await this.#bucket.put(
      place,
      this.#multipart.assemble(id, owner, manifest),
      by,
    );
    await this.#multipart.end(id, owner);
    return xml("CompleteMultipartUploadResult", { ...about, ETag: `"${sha256}"` });
  }
}

function unsupported(): MusterError {
  return s3Error(501, "NotImplemented", "this endpoint can only list, get and put");
}

/** One range of bytes. Any other kind is ignored, as HTTP allows. */
function rangeOf(header: string | null, size: number): { start: number; end: number } | undefined {
  const [, first, last] = /^bytes=(\d*)-(\d*)$/.exec(header ?? "") ?? [];
  if (!first && !last) return undefined;
  const start = first ? Number(first) : Math.max(0, size - Number(last));
  const end = first && last ? Math.min(size, Number(last) + 1) : size;
  if (start < end) return { start, end };
  throw s3Error(416, "InvalidRange", `the object has ${size} bytes`);
}
