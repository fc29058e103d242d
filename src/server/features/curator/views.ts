import type { ResponseOf } from "../../../contract/route.ts";
import type {
  Artifact,
  CatalogBody,
  curatorApi,
  VersionTable,
} from "../../../contract/swarm_curator.ts";
import { formatDuration } from "../../../lib/duration.ts";
import { compareText } from "../../../lib/text.ts";
import { findVersion } from "../../../swarm/catalog.ts";
import { founderOf } from "../../../swarm/identity.ts";
import type { Envoy } from "../envoys/mod.ts";
import type { Catalog } from "./catalog.ts";
import type { Relay } from "./relay.ts";

/** The catalogue, as the routes show it. */
export class Views {
  constructor(
    private readonly catalog: Catalog,
    private readonly relay: Relay,
    private readonly ownerOf: (founder: string) => string,
  ) {}

  list(): Artifact[] {
    return this.catalog.all().map(({ entry }) => this.summary(entry.body))
      .sort((a, b) => compareText(a.name, b.name));
  }

  summary(body: CatalogBody): Artifact {
    const { artifact_id, name, publisher, chain, updated_at } = body;
    const versions = this.catalog.retained(body);
    return {
      ...{ artifact_id, name, publisher, updated_at },
      owner: this.ownerOf(founderOf(publisher, chain)),
      latest: findVersion(body, "latest")?.version ?? null,
      versions: versions.length,
      size: versions.flatMap(({ platforms }) => platforms).reduce((sum, { size }) => sum + size, 0),
      blocked: this.catalog.blocked.has(artifact_id),
    };
  }

  versions(body: CatalogBody): VersionTable {
    const kept = this.catalog.retained(body);
    const versions = body.versions.toReversed().map((own) => ({
      version: own.version,
      tags: body.tags.filter(({ version }) => version === own.version).map(({ tag }) => tag),
      expired: !kept.includes(own),
      platforms: own.platforms.map((file) => ({
        ...file,
        holders: this.relay.holdersOf(file.chunks_sha256).length,
      })),
    }));
    return { artifact_id: body.artifact_id, name: body.name, versions };
  }

  fleet(): ResponseOf<typeof curatorApi.curatorFleet> {
    const { catalog, relay } = this;
    const bodies = catalog.all().map(({ entry }) => entry.body);
    const pulled = new Map<Envoy, Set<string>>();
    for (const { artifact_id, versions } of bodies) {
      const files = versions.flatMap(({ platforms }) => platforms);
      for (const envoy of files.flatMap((file) => relay.holdersOf(file.chunks_sha256))) {
        pulled.set(envoy, (pulled.get(envoy) ?? new Set()).add(artifact_id));
      }
    }
    return {
      publishers: [...Map.groupBy(bodies, ({ publisher, chain }) => founderOf(publisher, chain))]
        .map(([founder, own]) => ({
          puddle_pubkey: own.reduce((a, b) => b.chain.length > a.chain.length ? b : a).publisher,
          owner: this.ownerOf(founder),
          artifacts: own.length,
        })),
      pullers: [...pulled].map(([{ id, hostname }, ids]) => ({
        envoy_id: id,
        hostname,
        artifacts: [...ids],
      }))
        .sort((a, b) => compareText(a.hostname, b.hostname)),
      blocked: [...catalog.blocked],
      retention: {
        retention: formatDuration(catalog.retention.retentionMs),
        keep_versions: catalog.retention.keepVersions,
        expired_versions: bodies.reduce(
          (sum, own) => sum + own.versions.length - catalog.retained(own).length,
          0,
        ),
        server_bytes: relay.bytes,
      },
    };
  }
}
