import type { ConfigStatus, PublishOutcome } from "../../../contract/config.ts";
import { type Clock, timestamp } from "../../../lib/clock.ts";
import { describeError, MusterError } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import { SerialQueue } from "../../../lib/serial_queue.ts";
import { clip, count, listSome } from "../../../lib/text.ts";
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
import type { LiveFolder } from "./live_folder.ts";
import { compareManifests, manifestDigest, manifestOf } from "./manifest.ts";
import { ServedTree } from "./served_tree.ts";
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
  clock: Clock;
  log: Log;
}

interface Adoption {
  actor: Actor;
  /** A publish is then written to `live/`. A reload came from there. */
  how: "publish" | "reload";
  allowUnmatched: boolean;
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
        await this.#adopt(files, { actor: SYSTEM, how: "reload", allowUnmatched: true });
      } else if (fault) throw fault;
    } catch (error) {
      this.#failed(error);
    }
  }

  async publish(
    archive: AsyncIterable<Uint8Array>,
    options: Omit<Adoption, "how">,
  ): Promise<PublishOutcome> {
    await using upload = this.deps.live.scratch();
    await unpackTree(archive, upload.path);
    const files = readTreeFolder(upload.path);
    return await this.#queue.run(() => this.#adopt(files, { ...options, how: "publish" }));
  }

  reload(actor: Actor): Promise<PublishOutcome> {
    const { db, live } = this.deps;
    return this.#queue.run(async () => {
      try {
        // Reading a folder that the last publish could not write would undo that publish.
        if (isLiveBehind(db)) await this.#writeLive(storedFiles(db, this.#version!.manifest));
        return await this.#adopt(live.read(), { actor, how: "reload", allowUnmatched: true });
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
      digest: this.#version?.digest ?? "",
      files: this.#version?.manifest.length ?? 0,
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
    { actor, how, allowUnmatched }: Adoption,
  ): Promise<PublishOutcome> {
    const { db, distribution, clock, log } = this.deps;
    const { tree, warnings } = await loadTree(files);
    const served = new ServedTree(tree);
    const affected = await this.#countAffected(served, allowUnmatched);
    const manifest = await manifestOf(files);
    const changes = compareManifests(this.#version?.manifest ?? [], manifest);
    await storeBlobs(db, files);

    const now = clock();
    const { version, serial } = this.#version = db.write((tx) => {
      const added = addVersion(tx, manifest, { actor: actor.name, now });
      setLiveBehind(tx, how === "publish");
      const summary = `version ${added.version}: ${count(changes.changed_files.length, "file")} ` +
        `changed, ${changes.removed_files.length} removed`;
      const payload = { version: added.version, digest: added.digest, ...changes };
      tx.audit(actor, `config.${how}`, summary, payload);
      return added;
    });
    [this.#lastError, this.#lastLoadAt] = ["", timestamp(now)];
    log.info("serving a new configuration", { version, by: actor.name, affected });
    await distribution.serve(served, serial);
    if (how === "publish") await this.#writeLive(files).catch((error) => this.#failed(error));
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
