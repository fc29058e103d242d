import { type Clock, timestamp } from "../../../lib/clock.ts";
import { MINUTE } from "../../../lib/duration.ts";
import { describeError, MusterError } from "../../../lib/errors.ts";
import { clip, count } from "../../../lib/text.ts";
import { slicer } from "../../../lib/timers.ts";
import { timetableOf } from "../../../policy/tasks/schedule.ts";
import type { Definition } from "../../../policy/tasks/task.ts";
import type { Actor } from "../../platform/caller.ts";
import type { Database, Tx } from "../../platform/database/database.ts";
import type { Catalog, Edition } from "../definitions/mod.ts";
import {
  addFiring,
  allEntries,
  deleteEntry,
  type Entry,
  type Outcome,
  saveEntry,
} from "./store.ts";

/** How to start a task, or a workflow, by its name. */
export interface Starter {
  /** Throws why it cannot be run. The function that it gives starts the run, and gives its id. */
  prepare(name: string, actor: Actor): Promise<(tx: Tx) => string>;
  runningAs(name: string): string | undefined;
}

export interface SchedulerDeps {
  db: Database;
  catalog: Pick<Catalog, "current">;
  starters: Record<Entry["kind"], Starter>;
  clock: Clock;
}

const ACTOR: Actor = { name: "system:schedule", source: "" };
/** A server that was stalled or suspended for longer than this has missed the firing. */
const LATEST_MS = MINUTE;
const MOST_COUNTED = 1000;

/** Starts definitions on time. A firing, its run and the next time commit together. */
export class Scheduler {
  readonly #startedAt: number;
  #edition: Edition | undefined;

  constructor(private readonly deps: SchedulerDeps) {
    this.#startedAt = deps.clock();
  }

  /** Takes up changed definitions, and fires what is due. */
  async tick(): Promise<void> {
    const { db, catalog, clock } = this.deps;
    const edition = await catalog.current();
    if (edition !== this.#edition) db.write((tx) => this.#adopt(tx, edition));
    this.#edition = edition;
    for (const entry of allEntries(db)) {
      if (entry.next_at !== null && entry.next_at <= clock()) await this.#fire(entry);
    }
  }

  /** A definition that cannot be read for now keeps its schedule, so that its firings are recorded. */
  #adopt(tx: Tx, { tasks, workflows }: Edition): void {
    const kinds: [Entry["kind"], ReadonlyMap<string, Definition | undefined>][] = [
      ["task", tasks],
      ["workflow", workflows],
    ];
    const entries = allEntries(tx);
    for (const [kind, definitions] of kinds) {
      const held = new Map(
        entries.filter((own) => own.kind === kind).map((own) => [own.name, own]),
      );
      for (const [name, entry] of held) {
        const unreadable = definitions.has(name) && !definitions.get(name);
        if (!unreadable && !definitions.get(name)?.schedule) deleteEntry(tx, entry);
      }
      for (const [name, definition] of definitions) {
        const [schedule, entry] = [definition?.schedule, held.get(name)];
        if (!schedule || (schedule.cron === entry?.cron && schedule.timezone === entry.timezone)) {
          continue;
        }
        const next_at = timetableOf(schedule)(this.deps.clock()) ?? null;
        saveEntry(tx, { kind, name, ...schedule, next_at });
      }
    }
  }

  async #fire(entry: Entry): Promise<void> {
    const { db, starters, clock } = this.deps;
    const [after, due, now] = [timetableOf(entry), entry.next_at!, clock()];
    const earliest = Math.max(this.#startedAt, now - LATEST_MS);
    const pause = slicer();
    let [next, missed] = [due as number | undefined, 0];
    for (; next !== undefined && next < earliest && missed < MOST_COUNTED; await pause()) {
      [next, missed] = [after(next), missed + 1];
    }
    if (missed > 0) {
      const firings = `${missed === MOST_COUNTED ? "at least " : ""}${count(missed, "firing")}`;
      const reason = `the server was away for ${firings}`;
      const upcoming = missed === MOST_COUNTED ? after(earliest) : next;
      return db.write((tx) =>
        this.#record(tx, entry, { outcome: "missed", reason, runId: null }, upcoming)
      );
    }

    const starter = starters[entry.kind];
    const start = await starter.prepare(entry.name, ACTOR).catch((error) => {
      if (error instanceof MusterError) return error;
      throw error;
    });
    db.write((tx) => {
      const runId = starter.runningAs(entry.name);
      const outcome: Outcome = runId
        ? { outcome: "overlapped", reason: "an earlier run had not ended", runId }
        : start instanceof MusterError
        ? { outcome: "refused", reason: clip(describeError(start), 1000), runId: null }
        : { outcome: "started", reason: "", runId: start(tx) };
      this.#record(tx, entry, outcome, after(due));
    });
  }

  #record(tx: Tx, entry: Entry, outcome: Outcome, next: number | undefined): void {
    addFiring(tx, entry, { ...outcome, now: this.deps.clock() });
    saveEntry(tx, { ...entry, next_at: next ?? null });
    if (outcome.outcome === "started") return;
    const { kind, name, next_at } = entry;
    const payload = { name, dueAt: timestamp(next_at!), ...outcome };
    tx.audit(ACTOR, `${kind}.schedule_skipped`, `${name}: ${outcome.reason}`, payload);
  }
}
