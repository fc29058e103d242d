import type { ArtifactFile, CatalogBody } from "../../../contract/swarm_curator.ts";
import type { Clock } from "../../../lib/clock.ts";
import { count } from "../../../lib/text.ts";
import {
  blockedRefusal,
  requireSuccession,
  retained,
  type Retention,
  verifyEntry,
  type Version,
} from "../../../swarm/catalog.ts";
import type { Actor } from "../../platform/caller.ts";
import type { Database } from "../../platform/database/database.ts";
import { byPrefix } from "../../platform/database/short_ids.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Substrate } from "../swarm/mod.ts";
import { type Listed, loadArtifacts, loadBlocked, saveArtifact, setBlocked } from "./store.ts";

export interface CatalogDeps {
  db: Database;
  swarm: Substrate;
  settings: Pick<Settings, "swarm">;
  clock: Clock;
}

/** The newest entry of each artifact, and which are blocked. */
export class Catalog {
  readonly retention: Retention;
  readonly blocked: Set<string>;
  readonly #artifacts: Map<string, Listed>;

  constructor(private readonly deps: CatalogDeps) {
    const { db, swarm: { hub }, settings: { swarm: { curator } } } = deps;
    this.retention = { retentionMs: curator.retention, keepVersions: curator.keep_versions };
    this.#artifacts = loadArtifacts(db);
    this.blocked = loadBlocked(db);
    hub.contributors.push(() => ({ blockedArtifacts: [...this.blocked] }));
  }

  all(): Listed[] {
    return [...this.#artifacts.values()];
  }

  get(id: string): Listed | undefined {
    return this.#artifacts.get(id);
  }

  require(reference: string): Listed {
    return byPrefix(this.#artifacts, reference, "artifact");
  }

  requireUnblocked({ artifact_id, name }: CatalogBody): void {
    if (this.blocked.has(artifact_id)) throw blockedRefusal(name);
  }

  retained(body: CatalogBody): Version[] {
    return retained(body, this.retention, this.deps.clock());
  }

  /** Each retained file that is `wanted`, with its artifact. */
  find(wanted: (file: ArtifactFile) => boolean): { listed: Listed; file: ArtifactFile }[] {
    return this.all().flatMap((listed) =>
      listed.entry.body.versions.some(({ platforms }) => platforms.some(wanted))
        ? this.retained(listed.entry.body).flatMap(({ platforms }) => platforms.filter(wanted))
          .map((file) => ({ listed, file }))
        : []
    );
  }

  /** Gives the files that the entry adds. */
  publish(listed: Listed, by: Actor): ArtifactFile[] {
    const { body } = listed.entry;
    const { artifact_id, name, serial, publisher, tags } = body;
    verifyEntry(listed.entry, artifact_id);
    this.requireUnblocked(body);
    const held = this.#artifacts.get(artifact_id)?.entry.body;
    if (held) requireSuccession(held, body);
    const filesOf = (own?: CatalogBody): [string, ArtifactFile][] =>
      own?.versions.flatMap(({ version, platforms }) =>
        platforms.map((
          file,
        ): [string, ArtifactFile] => [`${version} ${file.os}/${file.arch}`, file])
      ) ?? [];
    const before = new Map(filesOf(held));
    const added = filesOf(body).filter(([place]) => !before.has(place));
    const what = added.length === 1
      ? added[0]![0]
      : added.length > 0
      ? count(added.length, "file")
      : "tags";
    this.deps.db.write((tx) => {
      saveArtifact(tx, listed);
      const files = Object.fromEntries(added.map(([place, { sha256 }]) => [place, sha256]));
      tx.audit(by, "swarm.curator.publish", `${name}: ${what}`, {
        artifact_id,
        serial,
        publisher,
        files,
        tags,
      });
    });
    this.#artifacts.set(artifact_id, listed);
    return added.map(([, file]) => file);
  }

  /** A whole id can be blocked before anything has it. */
  setBlocked(
    reference: string,
    blocked: boolean,
    by: Actor,
  ): { artifact_id: string; blocked: boolean } {
    const whole = /^[0-9a-f]{64}$/i.test(reference);
    const artifact_id = whole
      ? reference.toLowerCase()
      : this.require(reference).entry.body.artifact_id;
    const name = this.get(artifact_id)?.entry.body.name ?? artifact_id;
    this.deps.db.write((tx) => {
      setBlocked(tx, artifact_id, blocked);
      tx.audit(by, blocked ? "swarm.curator.block" : "swarm.curator.unblock", name, {
        artifact_id,
      });
    });
    if (blocked) this.blocked.add(artifact_id);
    else this.blocked.delete(artifact_id);
    this.deps.swarm.hub.refresh();
    return { artifact_id, blocked };
  }
}
