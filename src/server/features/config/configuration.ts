import type { ConfigStatus, PublishOutcome } from "../../../contract/config.ts";
import type { HowMade } from "../../../contract/config_history.ts";
import { type Clock, timestamp } from "../../../lib/clock.ts";
import { describeError, MusterError } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import { SerialQueue } from "../../../lib/serial_queue.ts";
import { clip, listSome } from "../../../lib/text.ts";
import { slicer } from "../../../lib/timers.ts";
import { unpackTree } from "../../../policy/tree/archive.ts";
import type { TreeFiles } from "../../../policy/tree/files.ts";
import { readTreeFolder } from "../../../policy/tree/folder.ts";
import { loadTree } from "../../../policy/tree/load.ts";
import { type Actor, SYSTEM } from "../../platform/caller.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Registry } from "../envoys/mod.ts";
import { storeBlobs, storedFiles } from "./blob_store.ts";
import type { Distribution } from "./distribution.ts";
import type { Freeze } from "./freeze.ts";
import type { LiveFolder } from "./live_folder.ts";
import { compareManifests, describeChanges, manifestDigest, manifestOf } from "./manifest.ts";
import type { Orphans } from "./orphans.ts";
import { insertPublish } from "./publish_store.ts";
import { ServedTree } from "./served_tree.ts";
import { diffTrees } from "./tree_diff.ts";
import { type Provenance, refuseUndoing } from "./undo_guard.ts";
import {
  addVersion,
  isLiveBehind,
  latestVersion,
  setLiveBehind,
  type Version,
} from "./version_store.ts";

interface Deps {
  db: Database;
  envoys: Registry;
  distribution: Distribution;
  live: LiveFolder;
  freeze: Freeze;
  orphans: Orphans;
  clock: Clock;
  log: Log;
}

interface Adoption {
  actor: Actor;
  /** A reload came from `live/`. The others are then written there. */
  how: HowMade;
  origin: string;
  allowUnmatched: boolean;
  /** For the audit entry. */
  remarks?: { forced: true } | { rolled_back_to: number };
}

export interface PublishOptions extends Provenance {
  actor: Actor;
  allowUnmatched: boolean;
  force: boolean;
}

const RELOAD = { how: "reload", origin: "live/", allowUnmatched: true } as const;

/** Where a caller says that a change comes from, or else just who they are. */
export function originOf(actor: Actor, given?: string): string {
  return given ?? `api:${actor.name}`;
}

/**
 * The tree being served. A version counts from the moment that it commits in the database, and
 * `live/` follows, so a crash at any point leaves either the old tree or the new one whole.
 */
export class Configuration {
  readonly #queue = new SerialQueue();
  #version: Version | undefined;
  #lastError = "";
  #lastLoadAt = "";

  constructor(private readonly deps: Deps) {}

  /** Serves the last good tree, then takes up any edit made to `live/` since. */
  async start(): Promise<void> {
    const { db, distribution, live, clock } = this.deps;
    this.#version = latestVersion(db);
    this.#lastLoadAt = timestamp(clock());
    try {
      const stored = storedFiles(db, this.#version?.manifest ?? []);
      if (isLiveBehind(db) || !live.exists) await this.#writeLive(stored);
      const fault = this.#version && await loadTree(stored).then(
        ({ tree }) => distribution.serve(new ServedTree(tree), this.#version!.serial),
        (error: unknown) => error,
      );
      const files = live.read();
      if (manifestDigest(await manifestOf(files)) !== this.#version?.digest) {
        await this.#adopt(files, { ...RELOAD, actor: SYSTEM });
      } else if (fault) throw fault;
    } catch (error) {
      this.#failed(error);
    }
  }

  async publish(
    archive: AsyncIterable<Uint8Array>,
    { force, ...options }: PublishOptions,
  ): Promise<PublishOutcome> {
    const { db, live, freeze } = this.deps;
    freeze.refusePublish();
    await using upload = live.scratch();
    await unpackTree(archive, upload.path);
    const files = readTreeFolder(upload.path);
    return await this.#queue.run(async () => {
      const current = this.#version;
      if (current && !force) {
        await refuseUndoing(db, { current, upload: await manifestOf(files) }, options);
      }
      const remarks = force ? { forced: force } : undefined;
      return await this.#adopt(files, { ...options, how: "publish", remarks });
    });
  }

  /** Serves an earlier tree as a new version. It is for emergencies, so no guard applies. */
  rollback({ version, manifest }: Version, actor: Actor, origin: string): Promise<PublishOutcome> {
    return this.#queue.run(() =>
      this.#adopt(storedFiles(this.deps.db, manifest), {
        actor,
        how: "rollback",
        origin,
        allowUnmatched: true,
        remarks: { rolled_back_to: version },
      })
    );
  }

  reload(actor: Actor): Promise<PublishOutcome> {
    const { db, live } = this.deps;
    return this.#queue.run(async () => {
      try {
        // Reading a folder that the last publish could not write would undo that publish.
        if (isLiveBehind(db)) await this.#writeLive(storedFiles(db, this.#version!.manifest));
        return await this.#adopt(live.read(), { ...RELOAD, actor });
      } catch (error) {
        this.#failed(error);
        db.write((tx) => tx.audit(actor, "config.reload_failed", clip(this.#lastError, 500)));
        throw error;
      }
    });
  }

  status(): ConfigStatus {
    const { envoys, distribution } = this.deps;
    const fleet = envoys.active().map((envoy) => ({
      envoy,
      policy: distribution.policyFor(envoy),
    }));
    return {
      healthy: this.#lastError === "",
      version: this.#version?.version ?? 0,
      last_error: this.#lastError,
      last_reload_at: this.#lastLoadAt,
      snapshot: this.#version?.snapshot ?? "",
      freeze_until: this.deps.freeze.until,
      digest: this.#version?.digest ?? "",
      files: this.#version?.manifest.length ?? 0,
      orphans: this.deps.orphans.count(),
      envoys: {
        total: fleet.length,
        matched: fleet.filter(({ policy }) => policy?.matched).length,
        current:
          fleet.filter(({ envoy, policy }) =>
            policy && envoy.lastRun?.policyHash === policy.body.hash
          ).length,
      },
    };
  }

  async #adopt(
    files: TreeFiles,
    { actor, how, origin, allowUnmatched, remarks }: Adoption,
  ): Promise<PublishOutcome> {
    const { db, distribution, freeze, clock, log } = this.deps;
    const { tree, warnings } = await loadTree(files);
    const served = new ServedTree(tree);
    const affected = await this.#countAffected(served, allowUnmatched);
    const manifest = await manifestOf(files);
    const before = this.#version?.manifest ?? [];
    const changes = compareManifests(before, manifest);
    const touched = [...changes.changed_files, ...changes.removed_files];
    await storeBlobs(db, files);
    const diff_summary = await diffTrees(
      storedFiles(db, before),
      storedFiles(db, manifest),
      touched,
    );

    const now = clock();
    const { version, serial } = this.#version = db.write((tx) => {
      // Again, because a freeze may have begun while this publish waited or was checked.
      if (how === "publish") freeze.refusePublish();
      const made = { kind: how, actor: actor.name, origin };
      const added = addVersion(tx, manifest, { ...made, now });
      const { version, digest, created_at } = added;
      setLiveBehind(tx, how !== "reload");
      if (how !== "reload" || touched.length > 0) {
        const record = { ...made, ...changes, version, created_at, diff_summary };
        insertPublish(tx, { ...record, operator: actor.name });
      }
      const payload = { version, digest, origin, ...changes, ...remarks };
      tx.audit(actor, `config.${how}`, `version ${version}: ${describeChanges(changes)}`, payload);
      return added;
    });
    [this.#lastError, this.#lastLoadAt] = ["", timestamp(now)];
    log.info("serving a new configuration", { version, by: actor.name, affected });
    await distribution.serve(served, serial);
    if (how !== "reload") await this.#writeLive(files).catch((error) => this.#failed(error));
    return { version, ...changes, affected_envoys: affected, warnings };
  }

  /** How many envoys would get a different policy. Throws if one would lose its match unasked. */
  async #countAffected(next: ServedTree, allowUnmatched: boolean): Promise<number> {
    const { envoys, distribution } = this.deps;
    const pause = slicer();
    const unmatched: string[] = [];
    let affected = 0;
    for (const envoy of envoys.active()) {
      const [before, after] = [distribution.policyFor(envoy), next.policyFor(envoy.hostname)];
      if (before?.body.hash !== after.body.hash) affected++;
      if (before?.matched && !after.matched) unmatched.push(envoy.hostname);
      await pause();
    }
    if (unmatched.length > 0 && !allowUnmatched) {
      throw new MusterError("conflict", `no block would match ${listSome(unmatched)} any more`, {
        hint: "If those hosts should be left unmanaged, publish with --allow-unmatched.",
      });
    }
    return affected;
  }

  async #writeLive(files: TreeFiles): Promise<void> {
    await this.deps.live.write(files);
    this.deps.db.write((tx) => setLiveBehind(tx, false));
  }

  #failed(error: unknown): void {
    this.#lastError = describeError(error);
    this.#lastLoadAt = timestamp(this.deps.clock());
    this.deps.log.error("live/ is not in use; the last good configuration is served", { error });
  }
}
