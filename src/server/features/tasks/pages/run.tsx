import { api } from "../../../../contract/api.ts";
import { TARGET_STATUSES, type TaskRun } from "../../../../contract/tasks.ts";
import { formatDuration, SECOND } from "../../../../lib/duration.ts";
import {
  Badge,
  Banner,
  Card,
  CountsMeter,
  Facts,
  type Html,
  number,
  Output,
  type Page,
  Pager,
  paging,
  path,
  progress,
  Segments,
  sentence,
  StateBadge,
  t,
  Time,
  took,
  type View,
  withQuery,
} from "../../../console/mod.ts";
import { stateOf } from "./history.tsx";
import { Group } from "./results.tsx";
import { Buttons } from "./run_actions.tsx";

export const runPage: Page = {
  path: "/tasks/:id",
  needs: api.groupTaskResults,
  async show(visit): Promise<View> {
    const page = paging(visit, 20);
    const status = TARGET_STATUSES.find((own) => own === visit.query("status"));
    const { task, groups, total } = await visit.api.groupTaskResults({
      id: visit.param("id"),
      status,
      limit: page.limit,
      offset: page.offset,
    });
    const links = [
      undefined,
      ...TARGET_STATUSES.filter((own) => task.counts[own] || own === status),
    ].map((own) => ({
      label: `${own ? progress(own).label : t("All")} · ${
        number(own ? task.counts[own] ?? 0 : task.totalTargets)
      }`,
      href: withQuery(visit.url, { status: own, page: "" }),
      current: own === status,
    }));
    return {
      title: task.taskName ?? t("Task {id}", { id: task.id.slice(0, 8) }),
      crumbs: [{ label: t("Tasks"), href: "/tasks" }],
      badge: [
        <StateBadge {...stateOf(task)} />,
        task.forced && <Badge tone="warn">{t("Forced")}</Badge>,
      ],
      actions: <Buttons {...task} />,
      liveMs: task.finishedAt ? undefined : 300,
      body: [
        task.reason && <Banner tone="warn">{sentence(task.reason)}</Banner>,
        <Card>
          <Output text={task.command} />
          <Plan {...task} />
          <CountsMeter counts={task.counts} />
        </Card>,
        <Segments label={t("Status")} links={links} />,
        groups.map((group) => <Group group={group} taskId={task.id} />),
        <Pager {...page} total={total} />,
      ],
    };
  },
};

function Plan(task: TaskRun): Html {
  return (
    <Facts
      across
      facts={[
        [t("Target"), <code>{task.target}</code>],
        [t("By"), task.operator],
        [t("Started"), <Time at={task.createdAt} as="full" />],
        [t("Took"), took(task.createdAt, task.finishedAt)],
        [t("Timeout"), formatDuration(task.timeoutSecs * SECOND)],
        [
          t("Batch"),
          task.totalBatches > 1 &&
          t("{n} of {total}", { n: task.currentBatch, total: task.totalBatches }),
        ],
        [t("Stop after failures"), task.maxFailures],
        [
          t("Health check"),
          task.healthCheck && (task.healthCheckId
            ? <a class="mono" href={path`/tasks/${task.healthCheckId}`}>{task.healthCheck}</a>
            : <code>{task.healthCheck}</code>),
        ],
        [
          t("Workflow"),
          task.workflowId && (
            <a href={path`/workflows/${task.workflowId}`}>{task.workflowId.slice(0, 8)}</a>
          ),
        ],
      ]}
    />
  );
}
