import play from "lucide-static/icons/play.svg" with { type: "text" };
import terminal from "lucide-static/icons/square-terminal.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import type { TaskRun } from "../../../../contract/tasks.ts";
import {
  Card,
  CountsMeter,
  Dialog,
  Empty,
  historyColumns,
  Icon,
  type Link,
  may,
  number,
  Older,
  type Page,
  path,
  progress,
  type State,
  Status,
  t,
  Table,
  valueText,
  type View,
  type Visit,
} from "../../../console/mod.ts";

const LIMIT = 50;

/** A run is complete once every target has ended, so its counts tell how it went. */
export function stateOf({ status, counts, totalTargets }: TaskRun): State {
  if (status !== "complete" || counts.complete === totalTargets) return progress(status);
  return counts.complete ? { label: t("Partly failed"), tone: "warn" } : progress("failed");
}

export function frame({ url }: Visit): Pick<View, "title" | "tabs" | "about"> {
  const tabs: Link[] = [{ href: "/tasks", label: t("History") }, {
    href: "/tasks/defined",
    label: t("Defined"),
  }];
  return {
    title: t("Tasks"),
    about: t("A command on many hosts, at most once on each"),
    tabs: tabs.map((tab) => ({ ...tab, current: tab.href === url.pathname })),
  };
}

export const historyPage: Page = {
  path: "/tasks",
  needs: api.listTasks,
  nav: { group: "change", order: 30, label: () => t("Tasks"), icon: terminal },
  async show(visit): Promise<View> {
    const { tasks } = await visit.api.listTasks({
      limit: LIMIT + 1,
      before: visit.query("before"),
    });
    const running = tasks.some(({ finishedAt }) => !finishedAt);
    return {
      ...frame(visit),
      liveMs: 1000,
      actions: [
        running && may(api.cancelRunningTasks) && (
          <Dialog
            label={t("Cancel all")}
            danger
            title={t("Cancel every running task?")}
            action="/tasks/cancel"
            submit={t("Cancel them")}
            dismiss={t("Let them run")}
          >
            <p>{t("Commands that are running are ended, and no more hosts start.")}</p>
          </Dialog>
        ),
        may(api.dispatchTask) && (
          <a class="button primary" href="/tasks/new">
            <Icon svg={play} />
            {t("Run a task")}
          </a>
        ),
      ],
      body: (
        <Card flush>
          <Table
            label={t("Tasks")}
            rows={tasks.slice(0, LIMIT)}
            empty={
              <Empty
                icon={terminal}
                title={t("No task has run yet")}
                text={t("Each run is kept here, with what every host printed.")}
              />
            }
            columns={[
              {
                head: t("Command"),
                class: "fill",
                cell: (task) => (
                  <a class="name mono" href={path`/tasks/${task.id}`}>
                    {valueText(task.taskName ?? task.command, 90)}
                  </a>
                ),
              },
              {
                head: t("Target"),
                class: "wide mono muted",
                cell: ({ target }) => valueText(target, 28),
              },
              { head: t("Status"), cell: (task) => <Status {...stateOf(task)} /> },
              {
                head: t("Hosts"),
                class: "wide",
                cell: (task) => (
                  <span class="row">
                    <CountsMeter counts={task.counts} />
                    <span class="amount">{number(task.totalTargets)}</span>
                  </span>
                ),
              },
              ...historyColumns(),
            ]}
          />
          <Older url={visit.url} last={tasks.length > LIMIT ? tasks[LIMIT - 1]!.id : undefined} />
        </Card>
      ),
    };
  },
};
