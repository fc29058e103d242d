import type { TaskEvent, TaskRun, TaskTarget } from "../../../contract/tasks.ts";
import type { Watchers } from "../../../lib/watchers.ts";
import type { Reader } from "../../platform/database/connection.ts";
import { type Run, viewOfRun } from "./run.ts";
import { countsOf, listRuns, requireRun } from "./run_store.ts";
import {
  changedTargets,
  type Output,
  outputOf,
  type StoredTarget,
  targetsOf,
} from "./target_store.ts";

interface Reading {
  omitOutput?: boolean;
}

/** Reads task runs. Targets come one at a time, since a run's output can come to gigabytes. */
export class History {
  constructor(private readonly db: Reader, private readonly watchers: Watchers) {}

  /** Newest first. */
  list({ limit, before }: { limit: number; before?: string }): TaskRun[] {
    const seq = before === undefined ? undefined : requireRun(this.db, before).seq;
    return listRuns(this.db, limit, seq).map((run) => this.#view(run));
  }

  /** By its id, or by a start of it that no other has. Throws a 404. */
  require(reference: string): TaskRun {
    return this.#view(requireRun(this.db, reference));
  }

  /** In the order that they run. */
  targets(id: string, reading: Reading = {}): IteratorObject<TaskTarget> {
    return targetsOf(this.db, requireRun(this.db, id)).map((target) =>
      this.#target(target, reading)
    );
  }

  /** Gives a function that reads one target's output. */
  outputs(id: string): (envoyId: string) => Output {
    const run = requireRun(this.db, id).seq;
    return (envoy_id) => outputOf(this.db, { run, envoy_id });
  }

  /** The run as it stands, then its changes, in bursts. It stops after `end`, or on `signal`. */
  async *events(
    id: string,
    { signal, ...reading }: Reading & { signal: AbortSignal },
  ): AsyncGenerator<Iterable<TaskEvent>> {
    let [after, told] = [0, ""];
    for await (const _ of this.watchers.follow(id, signal)) {
      const run = requireRun(this.db, id);
      const stage = `${run.batch} ${run.check_id}`;
      const news: TaskEvent[] = stage === told ? [] : [{ type: "run", task: this.#view(run) }];
      // A new batch is announced after the results of the last, and the run itself before all.
      if (!told) yield news.splice(0);
      told = stage;
      for (let page; (page = changedTargets(this.db, run, after)).length > 0;) {
        after = page.at(-1)!.change;
        yield page.values().map((own) => ({ type: "target", target: this.#target(own, reading) }));
      }
      if (run.finished_at !== null) return yield [{ type: "end", task: this.#view(run) }];
      yield news;
    }
  }

  #view(run: Run): TaskRun {
    return viewOfRun(run, countsOf(this.db, run));
  }

  #target(target: StoredTarget, { omitOutput }: Reading): TaskTarget {
    const silent = omitOutput || !target.answered;
    return {
      id: target.envoy_id,
      hostname: target.hostname,
      batch: target.batch,
      status: target.status,
      reason: target.reason,
      command: target.command ?? undefined,
      exitCode: target.exit_code,
      ...silent ? { stdout: "", stderr: "" } : outputOf(this.db, target),
      truncated: target.truncated === 1,
      durationMs: target.duration_ms,
    };
  }
}
