import { join } from "node:path";
import type { QueryOf } from "../../../contract/route.ts";
import { type Orders, PAYLOAD_LIMIT, type Report } from "../../../contract/swarm.ts";
import { destinationOn, type filecastApi } from "../../../contract/swarm_filecast.ts";
import { formatBytes } from "../../../lib/bytes.ts";
import type { Clock } from "../../../lib/clock.ts";
import { MusterError } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import { free } from "../../../swarm/chunks.ts";
import { BlobStore } from "../../../swarm/store.ts";
import type { Actor } from "../../platform/caller.ts";
import type { Database, Tx } from "../../platform/database/database.ts";
import { byPrefix } from "../../platform/database/short_ids.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Envoy, Registry } from "../envoys/mod.ts";
import { shut, type Substrate } from "../swarm/mod.ts";
import type { Targets } from "../targets/mod.ts";
import { fellowsOf } from "./fellows.ts";
import {
  type Cast,
  type Consignment,
  deletePayload,
  loadCasts,
  saveDistribution,
  saveRecipient,
} from "./store.ts";

export interface Deps {
  root: string;
  db: Database;
  envoys: Registry;
  targets: Targets;
  swarm: Substrate;
  settings: Pick<Settings, "swarm">;
  clock: Clock;
  log: Log;
}

type Request = QueryOf<typeof filecastApi.distributePayload>;

/** The payloads, and whom each is for. */
export class Casts {
  readonly blobs: BlobStore;
  readonly #casts: Map<string, Cast>;
  /** Each cast's recipients in order, until they change. */
  #rings = new WeakMap<Cast, string[]>();

  constructor(private readonly deps: Deps) {
    const { root, db, envoys, swarm: { hub, origin } } = deps;
    this.#casts = loadCasts(db);
    this.blobs = new BlobStore(join(root, "swarm/payloads"));
    // What a crash left between storing a payload and recording it, or the other way about.
    this.blobs.keepOnly(this.#live().map(({ distribution }) => distribution.chunks_sha256));
    hub.contributors.push((envoy) => this.#ordersFor(envoy));
    hub.listeners.push((envoy, report) => this.#hear(envoy, report));
    origin.sources.push((envoy, { id }) =>
      this.#liveFor(envoy).some((own) => own.distribution.chunks_sha256 === id)
        ? this.blobs
        : undefined
    );
    envoys.onChange((_envoy, { revokedAt }) => revokedAt && (this.#rings = new WeakMap()));
  }

  /** Newest first. */
  all(): Cast[] {
    return [...this.#casts.values()].sort((a, b) => b.distribution.serial - a.distribution.serial);
  }

  require(reference: string): Cast {
    return byPrefix(this.#casts, reference, "payload");
  }

  async distribute(request: Request, content: AsyncIterable<Uint8Array>, by: Actor): Promise<Cast> {
    const { db, targets, swarm: { gates }, settings, clock } = this.deps;
    const { target, name, dest = null } = request;
    const matched = gates.ajar.includes("filecast") ? await targets.require(target) : [];
    const chosen = matched.filter((envoy) => gates.admits(envoy, "filecast"));
    if (chosen.length === 0) {
      const refusal = shut("filecast", matched.length > 0 ? "on every host of the target" : "");
      const summary = `${name} to ${target}: ${refusal.message}`;
      db.write((tx) => tx.audit(by, "swarm.filecast.denied", summary, { target, name }));
      throw refusal;
    }
    const { quota } = settings.swarm;
    requireWithin(quota, request.size ?? 0);
    const blob = await this.blobs.ingest(within(quota, content), ({ size }) => {
      if (size === (request.size ?? size)) return;
      throw new MusterError("invalid", `"size" is ${request.size}, and the body has ${size} bytes`);
    });
    const now = clock();
    const serial = Math.max(now, (this.all()[0]?.distribution.serial ?? 0) + 1);
    const made = { serial, created_by: by.name, created_at: now, revoked_at: null };
    const distribution = { ...blob, ...made, name, target, dest, mode: parseInt(request.mode, 8) };
    // Sent again, it stays with those who have it. After a revocation it starts afresh.
    const old = this.#casts.get(blob.sha256);
    const kept = old?.distribution.revoked_at === null ? old.recipients : undefined;
    const cast = { distribution, recipients: kept ?? new Map() };
    db.write((tx) => {
      if (!kept) deletePayload(tx, blob.sha256);
      saveDistribution(tx, distribution);
      const { sha256, size } = blob;
      const payload = { sha256, size, target, dest, envoys: chosen.length };
      tx.audit(by, "swarm.filecast.distribute", `${name} to ${target}`, payload);
      tx.afterCommit(() => this.#casts.set(sha256, cast));
      this.#consign(tx, cast, chosen);
    });
    return cast;
  }

  /** Adds the envoys that have come to match each target. */
  async catchUp(): Promise<void> {
    const { db, targets, swarm: { gates } } = this.deps;
    for (const cast of gates.ajar.includes("filecast") ? this.#live() : []) {
      const { target, serial, sha256 } = cast.distribution;
      const newcomers = (await targets.select(target)).filter((envoy) =>
        gates.admits(envoy, "filecast") && cast.recipients.get(envoy.id)?.serial !== serial
      );
      const current = this.#casts.get(sha256) === cast && cast.distribution.revoked_at === null;
      if (newcomers.length > 0 && current) db.write((tx) => this.#consign(tx, cast, newcomers));
    }
  }

  revoke(cast: Cast, by: Actor): Cast {
    if (cast.distribution.revoked_at !== null) return cast;
    const distribution = { ...cast.distribution, revoked_at: this.deps.clock() };
    const { sha256, name, chunks_sha256 } = distribution;
    this.deps.db.write((tx) => {
      saveDistribution(tx, distribution);
      tx.audit(by, "swarm.filecast.revoke", name, { sha256 });
    });
    cast.distribution = distribution;
    this.#refresh(cast);
    this.blobs.remove(chunks_sha256);
    return cast;
  }

  purge(olderThanMs: number, by: Actor): number {
    const { db, clock } = this.deps;
    const old = this.all().filter(({ distribution: { revoked_at } }) =>
      revoked_at !== null && clock() - revoked_at >= olderThanMs
    );
    const digests = old.map(({ distribution }) => distribution.sha256);
    db.write((tx) => {
      for (const sha256 of digests) deletePayload(tx, sha256);
      if (old.length > 0) {
        tx.audit(by, "swarm.filecast.purge", `${old.length} revoked`, { digests });
      }
    });
    for (const sha256 of digests) this.#casts.delete(sha256);
    for (const cast of old) this.#refresh(cast);
    return old.length;
  }

  #live(): Cast[] {
    return [...this.#casts.values()].filter(({ distribution }) => distribution.revoked_at === null);
  }

  #liveFor(envoy: Envoy): Cast[] {
    if (!this.deps.swarm.gates.admits(envoy, "filecast")) return [];
    return this.#live().filter(({ recipients }) => recipients.has(envoy.id));
  }

  #consign(tx: Tx, cast: Cast, envoys: Envoy[]): void {
    const { sha256, serial, dest, mode } = cast.distribution;
    for (const { id, hostname } of envoys) {
      const fresh = { state: "pending", bytes: 0, error: "", unreachable: 0 } as const;
      const own = { ...fresh, serial, mode, dest: dest && destinationOn(hostname, dest) };
      saveRecipient(tx, { sha256, envoyId: id }, own);
      tx.afterCommit(() => cast.recipients.set(id, own));
    }
    tx.afterCommit(() => {
      this.#rings.delete(cast);
      // Those who have it all need no new fellows.
      const waiting = [...cast.recipients].filter(([, { state }]) => state !== "complete");
      this.deps.swarm.hub.refresh(waiting.map(([id]) => this.deps.envoys.require(id)));
    });
  }

  #refresh({ recipients }: Cast): void {
    const { envoys, swarm: { hub } } = this.deps;
    hub.refresh(recipients.keys().map((id) => envoys.require(id)));
  }

  #ordersFor(envoy: Envoy): Pick<Orders, "casts" | "revoked"> {
    const { envoys } = this.deps;
    const casts = this.#liveFor(envoy).map((cast) => {
      const { distribution: { sha256, size, chunks_sha256 }, recipients } = cast;
      const { serial, dest, mode } = recipients.get(envoy.id)!;
      const ring = this.#rings.get(cast) ??
        [...recipients.keys()].filter((id) => envoys.require(id).revokedAt === null).sort();
      this.#rings.set(cast, ring);
      return {
        sha256,
        size,
        chunks_sha256,
        serial,
        dest,
        mode,
        fellows: fellowsOf(envoy.id, ring),
      };
    });
    const revoked = this.all()
      .filter(({ distribution, recipients }) =>
        distribution.revoked_at !== null && recipients.has(envoy.id)
      )
      .map(({ distribution: { sha256, size, chunks_sha256 } }) => ({
        sha256,
        size,
        chunks_sha256,
      }));
    return { casts, revoked };
  }

  /** An envoy can speak only of what it was sent, so it can bring nothing back that was purged. */
  #hear({ id: envoyId, hostname }: Envoy, { deliveries, problem }: Report): void {
    const { db, log } = this.deps;
    for (const { sha256, serial, ...heard } of deliveries) {
      const cast = this.#casts.get(sha256);
      const old = cast?.recipients.get(envoyId);
      const revoked = cast?.distribution.revoked_at !== null;
      if (!cast || !old || serial !== (revoked ? 0 : old.serial)) continue;
      // A node that is restarting knows nothing yet.
      if (heard.state === "pending" && old.state === "complete") continue;
      const failure = heard.state === "pending" && problem &&
        { state: "failed" as const, error: problem };
      const next: Consignment = { ...old, ...heard, ...failure };
      cast.recipients.set(envoyId, next);
      if (next.state === old.state && next.error === old.error) continue;
      db.writeSoon((tx) => {
        const current = this.#casts.get(sha256)?.recipients.get(envoyId);
        if (current) saveRecipient(tx, { sha256, envoyId }, current);
      }).catch((error) => log.warn("could not note a delivery", { hostname, error }));
    }
  }
}

async function* within(
  quota: number,
  content: AsyncIterable<Uint8Array>,
): AsyncGenerator<Uint8Array> {
  let size = 0;
  for await (const piece of content) {
    requireWithin(quota, size += piece.length);
    yield piece;
    free(piece); // It has been written.
  }
}

function requireWithin(quota: number, size: number): void {
  const limit = Math.min(quota, PAYLOAD_LIMIT);
  if (size <= limit) return;
  const hint = limit === quota ? "That is swarm.quota, so no envoy could store it." : undefined;
  throw new MusterError("tooLarge", `a payload may be at most ${formatBytes(limit)}`, { hint });
}
