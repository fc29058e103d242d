/** The catalogue as one bucket, whose keys are `ARTIFACT/VERSION/[OS-ARCH/]FILE`. */
import { z } from "zod/v4";
import type { Blob } from "../../../../contract/swarm.ts";
import {
  type ArtifactFile,
  artifactFile,
  type CatalogBody,
  catalogBody,
  label,
  platformPart,
} from "../../../../contract/swarm_curator.ts";
import { swarmName } from "../../../../contract/swarm_puddle.ts";
import { type Clock, timestamp } from "../../../../lib/clock.ts";
import { compareText } from "../../../../lib/text.ts";
import { entryStatement, findVersion, nextBody, withFile } from "../../../../swarm/catalog.ts";
import { idOf, sign } from "../../../../swarm/identity.ts";
import type { Actor } from "../../../platform/caller.ts";
import type { Catalog } from "../catalog.ts";
import type { Relay } from "../relay.ts";
import type { Credentials } from "./credentials.ts";
import { s3Error } from "./xml.ts";

export interface BucketDeps {
  catalog: Catalog;
  relay: Relay;
  credentials: Credentials;
  clock: Clock;
}

export interface S3Object {
  key: string;
  /** The first part of the key, which scopes go by. */
  artifact: string;
  file: ArtifactFile;
}

const place = z.object({
  artifact: swarmName,
  version: label,
  os: platformPart,
  arch: platformPart,
  filename: artifactFile.shape.filename,
});
export type Place = z.output<typeof place>;

function partsOf(key: string): Partial<Place> {
  const [, artifact, version, os = "any", arch = "any", filename] =
    /^([^/]+)\/([^/]+)\/(?:(?!any-any\/)([^/-]+)-([^/-]+)\/)?([^/]+)$/.exec(key) ?? [];
  return { artifact, version, os, arch, filename };
}

/** Where a key that is to be written puts a file. */
export function placeOf(key: string): Place {
  const { data } = place.safeParse(partsOf(key));
  if (data) return data;
  throw s3Error(
    400,
    "InvalidArgument",
    "a key must be NAME/VERSION/FILE or NAME/VERSION/OS-ARCH/FILE",
  );
}

/** What was uploaded goes by its name, and what a puddle has pushed by its id. */
export class Bucket {
  constructor(private readonly deps: BucketDeps) {}

  /** In the order of their keys, less what is blocked. */
  objects(): S3Object[] {
    const { catalog, credentials } = this.deps;
    const { publicKey } = credentials.publisher();
    return catalog.all().flatMap(({ entry: { body } }) => {
      if (catalog.blocked.has(body.artifact_id)) return [];
      const artifact = body.publisher === publicKey ? body.name : body.artifact_id;
      return catalog.retained(body).flatMap(({ version, platforms }) =>
        platforms.map((file) => {
          const platform = `${file.os}-${file.arch}/`.replace("any-any/", "");
          return { key: `${artifact}/${version}/${platform}${file.filename}`, artifact, file };
        })
      );
    }).sort((a, b) => compareText(a.key, b.key));
  }

  /** A tag will do in place of the version. */
  require(key: string): ArtifactFile {
    const { catalog, credentials } = this.deps;
    const { artifact = "", version = "", os, arch, filename } = partsOf(key);
    const listed = catalog.get(artifact) ??
      catalog.get(idOf(credentials.publisher().publicKey, artifact));
    const body = listed?.entry.body;
    if (body) catalog.requireUnblocked(body);
    const found = body && findVersion(body, version);
    const file = found && catalog.retained(body).includes(found) &&
      found.platforms.find((own) =>
        own.os === os && own.arch === arch && own.filename === filename
      );
    if (file) return file;
    throw s3Error(404, "NoSuchKey", "there is no such key");
  }

  /** Keeps a file, and publishes it under the server's own key. */
  async put(at: Place, content: AsyncIterable<Uint8Array>, by: Actor): Promise<Blob> {
    const { catalog, relay, credentials, clock } = this.deps;
    const { artifact: name, version, ...about } = at;
    const signer = credentials.publisher();
    const draft = (blob: Blob): CatalogBody => {
      const held = catalog.get(idOf(signer.publicKey, name))?.entry.body;
      const now = clock();
      const next = nextBody(held, { name, key: signer.publicKey, chain: [] }, {
        retention: catalog.retention,
        now,
      });
      catalog.requireUnblocked(next);
      const { data } = catalogBody.safeParse(
        withFile(next, version, { ...blob, ...about, pushed_at: timestamp(now) }),
      );
      if (data) return data;
      throw s3Error(400, "InvalidRequest", `${name} has as many versions or platforms as it may`);
    };
    const blob = await relay.uploads.ingest(content, draft);
    const body = draft(blob);
    catalog.publish({
      entry: { body, signature: sign(signer, entryStatement(body)) },
      uploaded: true,
    }, by);
    return blob;
  }
}
