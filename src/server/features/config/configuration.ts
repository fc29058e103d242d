import type { PublishOutcome } from "../../../contract/config.ts";
import type { HowMade } from "../../../contract/config_history.ts";
import type { Staging } from "../../../contract/config_rollout.ts";
import type { Clock } from "../../../lib/clock.ts";
import { describeError, hasStatus, MusterError, STATUS } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import { SerialQueue } from "../../../lib/serial_queue.ts";
import { clip, listSome } from "../../../lib/text.ts";
import type { TreeFiles } from "../../../policy/tree/files.ts";
import { loadTree } from "../../../policy/tree/load.ts";
import { type Actor, SYSTEM } from "../../platform/caller.ts";
import type { Database, Tx } from "../../platform/database/database.ts";
import type { SecretSupply } from "../secrets/mod.ts";
import { storeBlobs, storedFiles } from "./blob_store.ts";
import type { Distribution } from "./distribution.ts";
import type { Edition } from "./edition.ts";
import type { Freeze } from "./freeze.ts";
import type { LiveFolder } from "./live_folder.ts";
import type { LoadHealth } from "./load_health.ts";
import type { LookupRefresh } from "./lookup_refresh.ts";
import {
  addedFiles,
  compareManifests,
  describeChanges,
  manifestDigest,
  manifestOf,
} from "./manifest.ts";
import { insertPublish } from "./publish_store.ts";
import type { Launch, Rollouts } from "./rollout/rollouts.ts";
import { diffTrees } from "./tree_diff.ts";
import { type Provenance, refuseUndoing } from "./undo_guard.ts";
import {
  addVersion,
  findVersion,
  isLiveBehind,
  latestVersion,
  setLiveBehind,
  type Version,
} from "./version_store.ts";

interface Deps {
  db: Database;
  health: LoadHealth;
  supply: SecretSupply;
  distribution: Distribution;
  lookupRefresh: LookupRefresh;
  rollouts: Rollouts;
  live: LiveFolder;
  freeze: Freeze;
  clock: Clock;
  log: Log;
}

interface Adoption {
  actor: Actor;
  /** A reload came from `live/`. The others are then written there. */
  how: HowMade;
  origin: string;
  allowUnmatched: boolean;
  staging?: Staging;
  /** No rollback window follows it. */
  unwatched?: boolean;
  /** For the audit entry. */
  remarks?: { forced?: true; rolled_back_to?: number; reason?: string };
}

export interface PublishOptions extends Provenance {
  actor: Actor;
  allowUnmatched: boolean;
  force: boolean;
  staging: Staging;
}

/** A tree that another bolt of a spanner has served. */
export interface Following extends Pick<Adoption, "actor" | "origin" | "allowUnmatched"> {
  how: "publish" | "rollback";
  digest: string;
  /** The version that it is to replace. */
  over: number;
  /** It replaces this server's own stacks, to which no rollback must then take every bolt. */
  first: boolean;
}

const RELOAD = { how: "reload", origin: "live/" } as const;

/** Where a caller says that a change comes from, or else just who they are. */
export function originOf(actor: Actor, given?: string): string {
  return given ?? `api:${actor.name}`;
}

/**
 * The tree being served. A version counts from the moment that it commits in the database, and
 * `live/` follows, so a crash at any point leaves either the old tree or the new one whole.
 */
export class Configuration {
  version: Version | undefined;
  /** Whether the latest version was let leave hosts unmatched. A restart forgets it. */
  allowedUnmatched = false;
  readonly #queue = new SerialQueue();

  constructor(private readonly deps: Deps) {}

  /** Serves the last good tree, then takes up any edit made to `live/` since, unless `inherited`. */
  async start({ inherited }: { inherited: boolean }): Promise<void> {
    const { db, live, health, clock } = this.deps;
    this.version = latestVersion(db);
    const fault = this.version && await this.#resume(this.version).catch((error) => error);
    try {
      const stored = storedFiles(db, this.version?.manifest ?? []);
      if (isLiveBehind(db) || !live.exists) await this.#writeLive(stored);
      const files = live.read();
      const edited = manifestDigest(await manifestOf(files)) !== this.version?.digest;
      if (edited && !inherited) {
        return void await this.#adopt(files, { ...RELOAD, actor: SYSTEM, allowUnmatched: false });
      }
      if (edited) await this.#writeLive(stored);
      if (fault) throw fault;
      db.write((tx) => health.loaded(tx, clock()));
    } catch (error) {
      health.failed(error);
    }
  }

  publish(files: TreeFiles, { force, ...options }: PublishOptions): Promise<PublishOutcome> {
    return this.#queue.run(async () => {
      this.deps.rollouts.refuseIfStaging();
      const current = this.version;
      if (current && !force) {
        await refuseUndoing(this.deps.db, { current, upload: await manifestOf(files) }, options);
      }
      const remarks = force ? { forced: force } : undefined;
      return await this.#adopt(files, { ...options, how: "publish", remarks }).catch((error) => {
        // A guard's refusal, such as a freeze, is no failure.
        if (!hasStatus(error, STATUS.conflict)) {
          const summary = `A publish by ${options.actor.name} failed`;
          const details = { origin: options.origin, error: describeError(error) };
          this.deps.health.setback(summary, details);
        }
        throw error;
      });
    });
  }

  /** Gives the new version. The guard against undoing has run where the tree was published. */
  follow(files: TreeFiles, { digest, over, first, ...adoption }: Following): Promise<number> {
    return this.#queue.run(async () => {
      if (adoption.how === "publish") this.deps.freeze.refusePublish();
      if ((this.version?.version ?? 0) !== over) {
        throw new MusterError("conflict", "a version was made here meanwhile");
      }
      if (manifestDigest(await manifestOf(files)) !== digest) {
        throw new MusterError("invalid", "the tree that came is not the one that was published");
      }
      return (await this.#adopt(files, { ...adoption, unwatched: first })).version;
    });
  }

  /** Serves an earlier tree as a new version. It is for emergencies, so no guard applies. */
  rollback(target: Version, actor: Actor, origin: string): Promise<PublishOutcome> {
    return this.#queue.run(() => this.#goBack(target, { actor, origin }));
  }

  reload(actor: Actor, allowUnmatched: boolean): Promise<PublishOutcome> {
    const { db, live, rollouts, health } = this.deps;
    return this.#queue.run(async () => {
      rollouts.refuseIfStaging();
      try {
        // Reading a folder that the last publish could not write would undo that publish.
        if (isLiveBehind(db)) await this.#writeLive(storedFiles(db, this.version!.manifest));
        return await this.#adopt(live.read(), { ...RELOAD, actor, allowUnmatched });
      } catch (error) {
        health.failed(error);
        db.write((tx) => tx.audit(actor, "config.reload_failed", clip(health.lastError, 500)));
        throw error;
      }
    });
  }

  /** Makes the tree being served the newest, so that envoys which have had a later one take it. */
  confirm(actor: Actor): Promise<PublishOutcome> {
    const { db, distribution } = this.deps;
    return this.#queue.run(async () => {
      const ahead = distribution.ahead().map(({ hostname }) => hostname);
      const files = storedFiles(db, this.version?.manifest ?? []);
      if (isLiveBehind(db)) await this.#writeLive(files);
      const outcome = await this.#adopt(files, { ...RELOAD, actor, allowUnmatched: true });
      const summary = `version ${outcome.version} goes to hosts that had a later policy`;
      db.write((tx) => tx.audit(actor, "config.confirm", summary, { ahead }));
      return { ...outcome, affected_envoys: ahead.length };
    });
  }

  /** Takes the rollout's next step, which may be to roll back. */
  tendRollout(): Promise<void> {
    const { db, rollouts, log } = this.deps;
    return this.#queue.run(async () => {
      const reason = await rollouts.step();
      if (reason === undefined) return;
      const { version, base_version, origin } = rollouts.current!;
      log.warn("rolling a publish back", { version, reason });
      await this.#goBack(findVersion(db, String(base_version))!, { actor: SYSTEM, origin, reason });
    });
  }

  promote(actor: Actor): Promise<void> {
    return this.#queue.run(() => this.deps.rollouts.promote(actor));
  }

  async #resume(version: Version): Promise<void> {
    const { db, distribution, rollouts } = this.deps;
    const editionOf = async ({ manifest, serial }: Version): Promise<Edition> => {
      const { tree } = await loadTree(storedFiles(db, manifest));
      return Object.assign(await distribution.prepare(tree), { serial });
    };
    const latest = await editionOf(version);
    if (rollouts.current?.state !== "staging") return distribution.serve(latest);
    const base = await editionOf(findVersion(db, String(rollouts.current.base_version))!);
    await distribution.serve(latest, { base, admits: rollouts.admits });
  }

  #goBack(
    { version, manifest }: Version,
    { actor, origin, reason }: { actor: Actor; origin: string; reason?: string },
  ): Promise<PublishOutcome> {
    return this.#adopt(storedFiles(this.deps.db, manifest), {
      actor,
      how: "rollback",
      origin,
      allowUnmatched: true,
      remarks: { rolled_back_to: version, reason },
    });
  }

  async #adopt(files: TreeFiles, adoption: Adoption): Promise<PublishOutcome> {
    const { db, supply, distribution, lookupRefresh, rollouts, freeze, health, clock, log } =
      this.deps;
    const { actor, how, origin, allowUnmatched, staging, remarks } = adoption;
    if (how !== "rollback") rollouts.refuseIfStaging();
    const { tree, warnings } = await loadTree(files);
    if (how !== "rollback") await supply.require(tree.secrets);
    const edition = await distribution.prepare(tree);
    const { affected, unmatched } = await distribution.impactOf(edition);
    if (unmatched.length > 0 && !allowUnmatched) throw unmatchedError(unmatched, how);
    const launch = await rollouts.prepare(edition, adoption.unwatched ? [] : affected, staging);

    const manifest = await manifestOf(files);
    const before = this.version?.manifest ?? [];
    const changes = compareManifests(before, manifest);
    const touched = [...changes.changed_files, ...changes.removed_files];
    await storeBlobs(db, files);
    const diff_summary = await diffTrees(
      storedFiles(db, before),
      storedFiles(db, manifest),
      touched,
    );

    const now = clock();
    const { version, serial } = this.version = db.write((tx) => {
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
      // The same tree once more leaves its rollout, and any rollback window, as they are.
      if (touched.length + affected.length > 0 || how === "rollback" || !rollouts.current) {
        this.#handOver(tx, added, { ...adoption, launch });
      }
      const staged = launch.firstWave.length > 0 ? staging : undefined;
      const payload = { version, digest, origin, ...changes, ...staged, ...remarks };
      const why = remarks?.reason ? `, because ${remarks.reason}` : "";
      health.loaded(tx, now);
      if (why) {
        const summary = `Version ${this.version!.version} was rolled back${why}`;
        health.setback(summary, { origin }, tx);
      }
      tx.audit(
        actor,
        `config.${how}`,
        `version ${version}: ${describeChanges(changes)}${why}`,
        payload,
      );
      return added;
    });
    edition.serial = serial;
    this.allowedUnmatched = allowUnmatched;
    log.info("serving a new configuration", { version, by: actor.name, affected: affected.length });
    const holdBack = rollouts.current?.state === "staging"
      ? { base: distribution.latest, admits: rollouts.admits }
      : undefined;
    await distribution.serve(edition, holdBack);
    // The fleet may have changed since this edition's lookups were worked out.
    lookupRefresh.request();
    if (how !== "reload") await this.#writeLive(files).catch((error) => health.failed(error));
    const added_files = addedFiles(before, manifest);
    return { version, ...changes, added_files, affected_envoys: affected.length, warnings };
  }

  /** Closes the last version's rollout, and begins this one's. A rollback is not watched. */
  #handOver(
    tx: Tx,
    added: Version,
    { actor, how, remarks, launch }: Adoption & { launch: Launch },
  ): void {
    const { rollouts } = this.deps;
    const state = how === "rollback" ? "rolled_back" : "superseded";
    const reason = remarks?.reason ?? `${actor.name} made version ${added.version}, by a ${how}`;
    rollouts.close(tx, { state, reason });
    rollouts.begin(tx, added, launch);
  }

  async #writeLive(files: TreeFiles): Promise<void> {
    await this.deps.live.write(files);
    this.deps.db.write((tx) => setLiveBehind(tx, false));
  }
}

function unmatchedError(hostnames: string[], how: HowMade): MusterError {
  return new MusterError("conflict", `no block would match ${listSome(hostnames)} any more`, {
    hint: `If those hosts should be left unmanaged, ${how} with --allow-unmatched.`,
  });
}
