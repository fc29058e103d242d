import { api } from "../../../contract/api.ts";
import type { ScheduleView } from "../../../contract/schedules.ts";
import { timestampOrNull } from "../../../lib/clock.ts";
import { SECOND } from "../../../lib/duration.ts";
import type { Log } from "../../../lib/log.ts";
import { type Feature, repeat } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import { keepPruned } from "../../platform/retention.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Tasks } from "../tasks/mod.ts";
import type { Workflows } from "../workflows/mod.ts";
import { schedulesPages } from "./pages/mod.tsx";
import { Scheduler, type SchedulerDeps } from "./scheduler.ts";
import { allEntries, listFirings, pruneFirings } from "./store.ts";

export { schedulesMigrations } from "./store.ts";

interface Deps extends Omit<SchedulerDeps, "starters"> {
  tasks: Tasks;
  workflows: Workflows;
  settings: Pick<Settings, "database">;
  log: Log;
}

const operator = "schedule";

/** Tasks and workflows that start by the clock. */
export function createSchedules(deps: Deps): Feature {
  const { db, tasks: { operations }, workflows, log } = deps;
  const starters: SchedulerDeps["starters"] = {
    task: {
      prepare: (taskName, actor) =>
        operations.prepare({ taskName, operator, dryRun: false, force: false }, actor),
      runningAs: (name) => operations.runningAs(name),
    },
    workflow: {
      prepare: (name, actor) => workflows.prepare({ name, operator }, actor),
      runningAs: workflows.runningAs,
    },
  };
  const list = (): ScheduleView[] =>
    allEntries(db).map(({ next_at, ...entry }) => ({
      ...entry,
      nextAt: timestampOrNull(next_at),
      last: listFirings(db, { ...entry, limit: 1 })[0] ?? null,
    }));
  return {
    pages: schedulesPages,
    routes: [
      handle(api.listSchedules, () => ({ schedules: list() })),
      handle(api.listFirings, ({ query }) => ({ firings: listFirings(db, query) })),
    ],
    async run(signal): Promise<void> {
      const scheduler = new Scheduler({ ...deps, starters });
      await Promise.all([
        repeat(
          { name: "firing schedules", everyMs: SECOND / 2, log, signal },
          () => scheduler.tick(),
        ),
        keepPruned(deps, { what: "firings", prune: pruneFirings, signal }),
      ]);
    },
  };
}
