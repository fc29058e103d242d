import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { orphansResult } from "../../contract/config_orphans.ts";
import { type RunReport, runResult } from "../../contract/runs.ts";
import { removePartials } from "../../lib/atomic_file.ts";
import type { Clock } from "../../lib/clock.ts";
import { SECOND } from "../../lib/duration.ts";
import { MusterError } from "../../lib/errors.ts";
import type { Log } from "../../lib/log.ts";
import { SerialQueue } from "../../lib/serial_queue.ts";
import { count } from "../../lib/text.ts";
import { settlesWithin } from "../../lib/timers.ts";
import type { HeldPolicy } from "../policy_keeper.ts";
import type { Undo } from "../snapshots/undo.ts";
import type { ContentStore } from "../state/content_store.ts";
import type { StateFolder } from "../state/folder.ts";
import type { Outbox } from "../state/outbox.ts";
import type { CollectedTraits } from "../traits/collect.ts";
import type { Books } from "./books.ts";
import { Journal } from "./journal.ts";
import { changedOrphans, updateLedger } from "./orphans.ts";
import { type Plan, withProviders } from "./plan.ts";
import { buildReport, changedAnything, resultsById, sameCondition, wasUnder } from "./report.ts";
import { Rotations } from "./rotations.ts";
import { type RunOptions, runPlan } from "./run.ts";

interface Deps {
  state: StateFolder;
  books: Books;
  undo: Undo;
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
const TURN_MS = 15 * SECOND;

/** Runs the policy and keeps the books: what is owed, what changed, and what is worth reporting. */
export class Converger {
  lastRun: RunReport | undefined;
  readonly #journal: Journal;
  readonly #turns = new SerialQueue();
  readonly #rotations: Rotations;
  #planned: { held: HeldPolicy; facts: string; plan: Plan } | undefined;

  constructor(private readonly deps: Deps) {
    this.#journal = new Journal(deps.state.at("journal.jsonl"));
    this.#rotations = new Rotations(deps.state);
    this.lastRun = deps.state.lastRun.readIfSound();
  }

  /** The paths of the policy last run. */
  get watched(): Plan["watched"] {
    return this.#planned?.plan.watched ?? new Map();
  }

  /** Gives `undefined` when the run was abandoned, or was a repair with nothing to do. */
  run(request: RunRequest): Promise<RunReport | undefined> {
    return this.#turns.run(() => this.#run(request));
  }

  /** Does some work while no run is under way, or throws if one goes on for too long. */
  async betweenRuns<T>(work: () => Promise<T>): Promise<T> {
    let state: "waiting" | "begun" | "refused" = "waiting";
    const done = this.#turns.run(() => {
      if (state === "refused") throw new Error("too late");
      state = "begun";
      return work();
    });
    if (await settlesWithin(done, TURN_MS) || state !== "waiting") return await done;
    state = "refused";
    throw new MusterError("conflict", "the envoy is in a long run. Try again when it has ended");
  }

  async #run(
    { trigger, held, traits, drift, facilities, signal }: RunRequest,
  ): Promise<RunReport | undefined> {
    const { books, undo, content, mayChange, clock } = this.deps;
    const startedAt = clock();
    const previous = this.lastRun;
    const plan = await this.#planFor(held, traits);
    const under = { policyHash: held.hash, inputsHash: held.inputs.hash };
    const before = resultsById(wasUnder(previous, under) ? previous : undefined);
    const repair = drift?.only && before.size > 0 ? drift.only : undefined;
    books.discretion.beforeRun(plan);
    this.#rotations.notify(plan, held, books.notifications);
    if (!repair) undo.prune();
    const results = await runPlan(plan, {
      repair,
      previous: before,
      touchedMeanwhile: drift?.meanwhile,
      facilities,
      signal,
      notifications: books.notifications,
      redact: books.discretion.redactorFor(plan),
      withhold: (step) => undo.whyLeftAlone(step),
      content: (file) => content.file(file),
      mayChange: () => {
        if (!mayChange()) return false;
        this.#journal.note();
        return true;
      },
      changed: (result) => this.#journal.note(result),
    });
    if (!results) return undefined;

    const about = { ...under, trigger, startedAt, finishedAt: clock(), previous };
    const report = buildReport(this.#journal.merge(results), about);
    const uneventful = previous && !changedAnything(report) && sameCondition(report, previous);
    // Our own writes are seen by the watcher too. Finding them in order is not a run.
    if (uneventful && repair) {
      this.#journal.clear();
      return undefined;
    }
    books.discretion.afterRun(plan, results);
    books.users.forgetSettled(held.policy, results);
    this.#noteOrphans({ plan, results, now: report.finished_at });
    if (!uneventful || changedAnything(previous)) this.#record(report);
    this.#journal.clear();
    this.lastRun = report;
    this.deps.state.lastRun.write(report);
    return report;
  }

  async #planFor(held: HeldPolicy, { traits, hash }: CollectedTraits): Promise<Plan> {
    const { books, undo } = this.deps;
    const facts = `${hash} ${await books.users.note(held.policy)}`;
    if (this.#planned?.held === held && this.#planned.facts === facts) return this.#planned.plan;
    const plan = withProviders(await books.plan({ ...held, traits }), (step) => undo.guard(step));
    books.notifications.keepOnly(new Set(plan.steps.map(({ id }) => id)));
    if (!this.#planned && this.#journal.open) this.#sweep(plan);
    this.#planned = { held, facts, plan };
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
  #noteOrphans(run: Omit<Parameters<typeof updateLedger>[1], "mask">): void {
    const { books, outbox } = this.deps;
    // Masked as it is noted, since a thing may be orphaned long after its secret was forgotten.
    const next = updateLedger(books.ledger, { ...run, mask: (text) => books.masker().mask(text) });
    if (isDeepStrictEqual(next, books.ledger)) return;
    const orphans = changedOrphans(books.ledger, next);
    if (orphans) outbox.add(orphansResult, { orphans });
    books.ledger = next;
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
