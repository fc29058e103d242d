import play from "lucide-static/icons/play.svg" with { type: "text" };
import terminal from "lucide-static/icons/square-terminal.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import type { TaskRun } from "../../../../contract/tasks.ts";
import {
  Banner,
  Card,
  CountsMeter,
  Dialog,
  Empty,
  Icon,
  type Link,
  may,
  None,
  number,
  Older,
  type Page,
  path,
  progress,
  type State,
  Status,
  t,
  Table,
  Time,
  took,
  valueText,
  type View,
  type Visit,
  withQuery,
} from "../../../console/mod.ts";

const LIMIT = 50;

/** A run is complete once every target has ended, so its counts tell how it went. */
export function stateOf({ status, counts, totalTargets }: TaskRun): State {
  if (status !== "complete" || counts.complete === totalTargets) return progress(status);
  return counts.complete ? { label: t("Partly failed"), tone: "warn" } : progress("failed");
}

function frame({ url }: Visit): Pick<View, "title" | "tabs" | "about"> {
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
              { head: t("By"), class: "wide", cell: ({ operator }) => valueText(operator, 24) },
              {
                head: t("Took"),
                class: "wide end muted",
                cell: (task) => took(task.createdAt, task.finishedAt),
              },
              {
                head: t("When"),
                class: "end muted",
                cell: ({ createdAt }) => <Time at={createdAt} />,
              },
            ]}
          />
          <Older url={visit.url} last={tasks.length > LIMIT ? tasks[LIMIT - 1]!.id : undefined} />
        </Card>
      ),
    };
  },
};

export const definitionsPage: Page = {
  path: "/tasks/defined",
  needs: api.listDefinitions,
  async show(visit): Promise<View> {
    const { tasks, problems } = await visit.api.listDefinitions();
    return {
      ...frame(visit),
      body: [
        problems.slice(0, 10).map(({ file, line, message }) => (
          <Banner tone="bad">{file}{line ? `:${line}` : ""}: {message}</Banner>
        )),
        <Card flush>
          <Table
            label={t("Defined")}
            rows={tasks}
            empty={
              <Empty
                icon={terminal}
                title={t("No task is defined")}
                text={t(
                  "Publish a file under tasks/ to run a command by name, with parameters or on a schedule.",
                )}
              />
            }
            columns={[
              {
                head: t("Name"),
                class: "fill",
                cell: ({ name, description }) => (
                  <div class="stack closest">
                    <b>{name}</b>
                    {description && <small>{description}</small>}
                  </div>
                ),
              },
              {
                head: t("Command"),
                class: "wide mono",
                cell: ({ command }) => valueText(command, 50),
              },
              {
                head: t("Target"),
                class: "wide mono muted",
                cell: ({ target }) => target ?? <None />,
              },
              {
                head: t("Schedule"),
                class: "wide",
                cell: ({ schedule }) => schedule ? <code>{schedule.cron}</code> : <None />,
              },
              may(api.dispatchTask) &&
              {
                head: t("Actions"),
                unseen: true,
                class: "end",
                cell: ({ name }) => (
                  <a class="button small" href={withQuery("/tasks/new", { task: name })}>
                    {t("Run…")}
                  </a>
                ),
              },
            ]}
          />
        </Card>,
      ],
    };
  },
};
