import {
  type RolloutProgress,
  type RolloutState,
  SHARE,
  type Staging,
} from "../../../../contract/config_rollout.ts";
import { type Clock, timestamp } from "../../../../lib/clock.ts";
import { parseDuration, SECOND } from "../../../../lib/duration.ts";
import { MusterError } from "../../../../lib/errors.ts";
import { count } from "../../../../lib/text.ts";
import { type Actor, SYSTEM } from "../../../platform/caller.ts";
import type { Database, Tx } from "../../../platform/database/database.ts";
import type { Settings } from "../../../platform/settings/schema.ts";
import { type Envoy, isReachable, type Registry } from "../../envoys/mod.ts";
import type { RunStore } from "../../runs/mod.ts";
import type { Targets } from "../../targets/mod.ts";
import type { Distribution } from "../distribution.ts";
import type { Edition } from "../edition.ts";
import type { Version } from "../version_store.ts";
import * as store from "./store.ts";
import { progressOf, type Survey, survey, type Viewpoint } from "./survey.ts";
import { judgeFleet, judgeWave } from "./verdict.ts";
import { isFailing, pickWave, shareOf } from "./waves.ts";

interface Deps {
  db: Database;
  envoys: Registry;
  runs: RunStore;
  targets: Targets;
  distribution: Distribution;
  settings: Pick<Settings, "publish">;
  clock: Clock;
}

/** A rollout that is ready to begin. */
export interface Launch extends Pick<store.Rollout, "canary" | "batch" | "timeout_ms"> {
  affected: readonly Envoy[];
  /** Empty if it is not staged. */
  firstWave: readonly Envoy[];
}

/** Longer than an envoy waits between two attempts to reach a server that was away. */
const RECONNECT_MS = 20 * SECOND;

/** The latest rollout. Its every step is committed first, so a restart takes it up where it was. */
export class Rollouts {
  #open:
    | { rollout: store.Rollout; members: Map<string, store.Member>; ofRollback: boolean }
    | undefined;
  #reconnectingUntil = 0;

  constructor(private readonly deps: Deps) {
    const stored = store.loadOpenRollout(deps.db);
    if (!stored) return;
    const { rollout, members } = stored;
    this.#hold(rollout, members);
    this.#reconnectingUntil = deps.clock() + RECONNECT_MS;
    // The time for which the server was away is not held against a wave.
    if (rollout.state === "staging" && !store.isHalted(rollout)) {
      rollout.deadline = deps.clock() + rollout.timeout_ms;
    }
  }

  /** Never a rollback's, which is kept only so that it can be followed by its version. */
  get current(): Readonly<store.Rollout> | undefined {
    return this.#open?.ofRollback ? undefined : this.#open?.rollout;
  }

  /** Of the latest, open or closed. */
  get state(): RolloutState | null {
    return (this.current ?? store.lastClosedProgress(this.deps.db))?.state ?? null;
  }

  /** Whether an envoy has been given the version that is being staged. */
  admits = ({ id }: Envoy): boolean => Boolean(this.#open?.members.get(id)?.wave);

  /** Throws a 409 while a staged publish is under way. */
  refuseIfStaging(): void {
    if (this.current?.state !== "staging") return;
    throw new MusterError("conflict", `version ${this.current.version} is still being staged`, {
      hint:
        'Follow it with "muster config rollout --wait", or end it with "promote" or "rollback".',
    });
  }

  /** Chooses the first wave. Throws if staging was asked for and nobody could go first. */
  async prepare(next: Edition, affected: readonly Envoy[], staging?: Staging): Promise<Launch> {
    const { canary, batch, timeout = "0" } = staging ?? {};
    const launch: Launch = {
      affected,
      firstWave: [],
      canary: canary === undefined ? 0 : 1,
      batch: batch === undefined ? null : shareOf(batch, affected.length),
      timeout_ms: parseDuration(timeout) ?? 0,
    };
    const named = canary !== undefined && !SHARE.test(canary)
      ? new Set(await this.deps.targets.require(canary, "canary"))
      : undefined;
    const share = canary ?? batch;
    if (share === undefined || affected.length === 0) return launch;

    const now = this.deps.clock();
    const chosen = affected.filter((envoy) => named?.has(envoy) ?? true);
    if (chosen.length === 0) {
      throw new MusterError("invalid", '"canary" matches no envoy that this tree would change');
    }
    const reachable = chosen.filter((envoy) => isReachable(envoy, now));
    if (reachable.length === 0) {
      const whom = `${count(chosen.length, "envoy")} that could go first`;
      throw new MusterError("conflict", `of ${whom}, none is connected and free to change`);
    }
    const size = named ? reachable.length : shareOf(share, affected.length);
    return { ...launch, firstWave: pickWave(reachable, size, kindIn(next)) };
  }

  /** Begins the rollout of a version that `tx` adds, over the one before it. */
  begin(
    tx: Tx,
    { version, origin, kind }: Version,
    { affected, firstWave, ...terms }: Launch,
  ): void {
    const now = this.deps.clock();
    const staged = firstWave.length > 0;
    const rollout: store.Rollout = {
      ...terms,
      version,
      base_version: version - 1,
      origin,
      started_at: timestamp(now),
      wave: Number(staged),
      ...staged
        ? { state: "staging", deadline: now + terms.timeout_ms }
        : this.#released(affected.length > 0 && version > 1 && kind !== "rollback"),
    };
    const first = new Set(firstWave);
    const members = affected.map((envoy): store.Member => ({
      envoy_id: envoy.id,
      was_failing: isFailing(envoy) ? 1 : 0,
      wave: first.has(envoy) ? 1 : null,
    }));
    store.insertRollout(tx, rollout, members);
    tx.afterCommit(() => {
      this.#hold(rollout, members);
      this.#reconnectingUntil = 0;
    });
  }

  /** Ends the latest rollout, because `tx` adds another version. */
  close(tx: Tx, { state, reason }: { state: "rolled_back" | "superseded"; reason: string }): void {
    if (!this.#open) return;
    const progress = this.progress(this.#open.rollout.version);
    const wasDone = progress.state === "complete" && progress.settled && state === "superseded";
    const ending = wasDone ? {} : { state, reason };
    store.closeRollout(tx, { ...progress, ...ending, settled: true, deadline: null });
    tx.afterCommit(() => this.#open = undefined);
  }

  /** Of the rollout that was the latest at a version. Throws a 404 if there was none. */
  progress(version: number | undefined = this.current?.version): RolloutProgress {
    const { db, runs } = this.deps;
    if (this.#open && version !== undefined && this.#open.rollout.version <= version) {
      const viewpoint = this.#viewpoint();
      return progressOf(this.#open.rollout, this.#survey(viewpoint), { runs, now: viewpoint.now });
    }
    const closed = version === undefined
      ? store.lastClosedProgress(db)
      : store.closedProgress(db, version);
    if (closed) return closed;
    throw new MusterError("notFound", "there is no such rollout");
  }

  /** Takes the next step, if one is due. Gives the reason if that is to roll back. */
  async step(): Promise<string | undefined> {
    const rollout = this.current;
    if (rollout?.state !== "staging" && rollout?.state !== "watching") return undefined;
    if (store.isHalted(rollout)) return undefined;
    const threshold = this.deps.settings.publish.compliance_threshold;
    const viewpoint = { ...this.#viewpoint(), threshold };
    const found = this.#survey(viewpoint);
    const verdict = (rollout.state === "staging" ? judgeWave : judgeFleet)(
      rollout,
      found,
      viewpoint,
    );
    if (typeof verdict === "object") return verdict.rollBack;
    if (verdict === "wait") return undefined;
    if (rollout.state === "staging") await this.#advance(found, viewpoint);
    else this.deps.db.write((tx) => this.#save(tx, { state: "complete", deadline: null }));
  }

  /** Has it take no further step by itself, neither on nor back. */
  halt(tx: Tx): void {
    const state = this.current?.state;
    if (state === "staging") this.#save(tx, { deadline: null });
    if (state === "watching") this.#save(tx, { state: "complete", deadline: null });
  }

  /** Ends the staging, and gives the version to everyone. */
  async promote(actor: Actor): Promise<void> {
    const { db, distribution } = this.deps;
    if (this.current?.state !== "staging") {
      throw new MusterError("conflict", "no publish is being staged");
    }
    const { version, wave } = this.current;
    db.write((tx) => {
      this.#save(tx, this.#released(true));
      tx.audit(actor, "config.promote", `version ${version}, after wave ${wave}`, { version });
    });
    await distribution.serve(distribution.latest!);
  }

  async #advance({ waiting }: Survey, { now, reconnecting }: Viewpoint): Promise<void> {
    const { db, distribution } = this.deps;
    const { batch, wave, timeout_ms } = this.current!;
    if (batch === null || waiting.length === 0) return this.promote(SYSTEM);
    const reachable = waiting.map(({ envoy }) => envoy).filter((envoy) => isReachable(envoy, now));
    if (reachable.length === 0) return reconnecting ? undefined : this.promote(SYSTEM);
    const ids = pickWave(reachable, batch, kindIn(distribution.latest!)).map(({ id }) => id);
    db.write((tx) => {
      this.#save(tx, { wave: wave + 1, deadline: now + timeout_ms });
      store.admitToWave(tx, wave + 1, ids);
      tx.afterCommit(() => ids.forEach((id) => this.#open!.members.get(id)!.wave = wave + 1));
    });
    await distribution.push();
  }

  /** The stage of a rollout that every envoy has been given. */
  #released(worthWatching: boolean): Pick<store.Rollout, "state" | "deadline"> {
    const { compliance_threshold, rollback_window } = this.deps.settings.publish;
    return worthWatching && compliance_threshold > 0
      ? { state: "watching", deadline: this.deps.clock() + rollback_window }
      : { state: "complete", deadline: null };
  }

  #save(tx: Tx, changes: Partial<store.Rollout>): void {
    const { rollout } = this.#open!;
    store.saveStage(tx, { ...rollout, ...changes });
    tx.afterCommit(() => Object.assign(rollout, changes));
  }

  #hold(rollout: store.Rollout, members: readonly store.Member[]): void {
    this.#open = {
      rollout,
      members: new Map(members.map((own) => [own.envoy_id, own])),
      ofRollback: store.isRollback(this.deps.db, rollout.version),
    };
  }

  #survey(viewpoint: Viewpoint): Survey {
    return survey(this.#open!.rollout, this.#open!.members, viewpoint);
  }

  #viewpoint(): Viewpoint {
    const { envoys, distribution, clock } = this.deps;
    const now = clock();
    return {
      fleet: envoys.active(),
      parcelFor: (envoy) => distribution.parcelFor(envoy),
      now,
      reconnecting: now < this.#reconnectingUntil,
    };
  }
}

/** Envoys are of one kind if they are given the same policy. */
function kindIn({ served }: Edition): (envoy: Envoy) => unknown {
  return ({ hostname }) => served.policyFor(hostname).body.hash;
}
