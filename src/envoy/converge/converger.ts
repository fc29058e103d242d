import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod/v4";
import { orphansResult } from "../../contract/config_orphans.ts";
import { type RunReport, runResult } from "../../contract/runs.ts";
import { removePartials } from "../../lib/atomic_file.ts";
import type { Clock } from "../../lib/clock.ts";
import type { JsonFile } from "../../lib/json_file.ts";
import type { Log } from "../../lib/log.ts";
import { count } from "../../lib/text.ts";
import type { HeldPolicy } from "../policy_keeper.ts";
import type { ContentStore } from "../state/content_store.ts";
import type { StateFolder } from "../state/folder.ts";
import type { Outbox } from "../state/outbox.ts";
import type { CollectedTraits } from "../traits/collect.ts";
import { Journal } from "./journal.ts";
import { Notifications } from "./notifications.ts";
import { changedOrphans, type Ledger, ledger, updateLedger } from "./orphans.ts";
import { type Plan, planPolicy } from "./plan.ts";
import { buildReport, changedAnything, resultsById, sameCondition } from "./report.ts";
import { type RunOptions, runPlan } from "./run.ts";

interface Deps {
  state: StateFolder;
  hostname: string;
  content: ContentStore;
  outbox: Outbox;
  /** Asked before each change. */
  mayChange(): boolean;
  clock: Clock;
  log: Log;
}

/** The resources whose paths were touched. */
export interface Drift {
  /** Those touched before the run, to check them and no others. */
  only?: ReadonlySet<string>;
  /** Gives those touched since it was last asked. */
  meanwhile(): ReadonlySet<string>;
}

export interface RunRequest {
  trigger: string;
  held: HeldPolicy;
  traits: CollectedTraits;
  drift?: Drift;
  facilities?: RunOptions["facilities"];
  signal: AbortSignal;
}

/** With the server away for long, the oldest unsent runs beyond this many are dropped. */
const UNSENT_RUNS_KEPT = 10_000;

/** Runs the policy and keeps the books: what is owed, what changed, and what is worth reporting. */
export class Converger {
  lastRun: RunReport | undefined;
  readonly #journal: Journal;
  readonly #notifications: Notifications;
  readonly #ledgerFile: JsonFile<Ledger>;
  #ledger: Ledger;
  #planned: { key: string; plan: Plan } | undefined;

  constructor(private readonly deps: Deps) {
    const owed = deps.state.file("notifications.json", z.array(z.string()));
    this.#notifications = new Notifications(owed.read(), (ids) => owed.write(ids));
    this.#journal = new Journal(deps.state.at("journal.jsonl"));
    this.#ledgerFile = deps.state.file("managed.json", ledger);
    this.#ledger = this.#ledgerFile.readIfSound() ?? [];
    this.lastRun = deps.state.lastRun.readIfSound();
  }

  /** The paths of the policy last run. */
  get watched(): Plan["watched"] {
    return this.#planned?.plan.watched ?? new Map();
  }

  /** Gives `undefined` when the run was abandoned, or was a repair with nothing to do. */
  async run(
    { trigger, held, traits, drift, facilities, signal }: RunRequest,
  ): Promise<RunReport | undefined> {
    const { content, mayChange, clock } = this.deps;
    const startedAt = clock();
    const previous = this.lastRun;
    const plan = await this.#planFor(held, traits);
    const before = resultsById(previous?.policy_hash === held.hash ? previous : undefined);
    const repair = drift?.only && before.size > 0 ? drift.only : undefined;
    const results = await runPlan(plan, {
      repair,
      previous: before,
      touchedMeanwhile: drift?.meanwhile,
      facilities,
      signal,
      notifications: this.#notifications,
      content: (file) => content.file(file),
      mayChange: () => {
        if (!mayChange()) return false;
        this.#journal.note();
        return true;
      },
      changed: (result) => this.#journal.note(result),
    });
    if (!results) return undefined;

    const about = { trigger, policyHash: held.hash, startedAt, finishedAt: clock(), previous };
    const report = buildReport(this.#journal.merge(results), about);
    const uneventful = previous && !changedAnything(report) && sameCondition(report, previous);
    // Our own writes are seen by the watcher too. Finding them in order is not a run.
    if (uneventful && repair) {
      this.#journal.clear();
      return undefined;
    }
    this.#noteOrphans({ plan, results, now: report.finished_at });
    if (!uneventful || changedAnything(previous)) this.#record(report);
    this.#journal.clear();
    this.lastRun = report;
    this.deps.state.lastRun.write(report);
    return report;
  }

  async #planFor({ policy, hash }: HeldPolicy, traits: CollectedTraits): Promise<Plan> {
    const key = `${hash} ${traits.hash}`;
    if (this.#planned?.key === key) return this.#planned.plan;
    const plan = await planPolicy(policy, { hostname: this.deps.hostname, traits: traits.traits });
    this.#notifications.keepOnly(new Set(plan.steps.map(({ id }) => id)));
    if (!this.#planned && this.#journal.open) this.#sweep(plan);
    this.#planned = { key, plan };
    return plan;
  }

  /** The last process died in a run, perhaps with a file half written beside a managed one. */
  #sweep({ watched }: Plan): void {
    for (const folder of new Set([...watched.keys()].map((path) => dirname(path)))) {
      try {
        removePartials(folder);
      } catch (error) {
        this.deps.log.warn("could not tidy up after an interrupted run", { folder, error });
      }
    }
  }

  /** The server is told before the ledger is saved, so that a crash repeats it and loses nothing. */
  #noteOrphans(run: Parameters<typeof updateLedger>[1]): void {
    const next = updateLedger(this.#ledger, run);
    if (isDeepStrictEqual(next, this.#ledger)) return;
    const orphans = changedOrphans(this.#ledger, next);
    if (orphans) this.deps.outbox.add(orphansResult, { orphans });
    this.#ledgerFile.write(next);
    this.#ledger = next;
  }

  #record(report: RunReport): void {
    const { outbox, log } = this.deps;
    for (const { configcrate, name, action, summary, error } of report.resources) {
      const resource = `${configcrate}/${name}`;
      if (action === "failed") log.error("a resource failed", { resource, error });
      else if (action !== "noop") log.info(action, { resource, summary });
    }
    log.info("a run ended", { status: report.status, trigger: report.trigger });
    outbox.add(runResult, report);
    const dropped = outbox.trim(runResult, UNSENT_RUNS_KEPT);
    if (dropped > 0) log.warn(`dropped the oldest ${count(dropped, "unsent run")}`);
  }
}
