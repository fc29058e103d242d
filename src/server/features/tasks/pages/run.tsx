import again from "lucide-static/icons/rotate-cw.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import type { ResultGroup } from "../../../../contract/task_results.ts";
import {
  isOpen,
  TARGET_STATUSES,
  type TaskRun,
  type TaskTarget,
} from "../../../../contract/tasks.ts";
import { formatDuration, SECOND } from "../../../../lib/duration.ts";
import {
  type Action,
  Badge,
  Banner,
  Card,
  Chips,
  CountsMeter,
  Dialog,
  Facts,
  type Form,
  Host,
  type Html,
  may,
  number,
  type Outcome,
  Output,
  type Page,
  Pager,
  paging,
  path,
  plural,
  PostButton,
  progress,
  Segments,
  sentence,
  StateBadge,
  Status,
  t,
  Time,
  took,
  type View,
  type Visit,
  withQuery,
} from "../../../console/mod.ts";
import { preview } from "./dispatch.tsx";
import { stateOf } from "./history.tsx";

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

export const targetPage: Page = {
  path: "/tasks/:id/:host",
  needs: api.getTaskTarget,
  async show({ api, param }): Promise<View> {
    const id = param("id");
    const target = await api.getTaskTarget({ id, hostname: param("host") });
    const open = isOpen(target.status);
    return {
      title: target.hostname,
      crumbs: [{ label: t("Tasks"), href: "/tasks" }, {
        label: t("Task {id}", { id: id.slice(0, 8) }),
        href: path`/tasks/${id}`,
      }],
      badge: <StateBadge {...progress(target.status)} />,
      liveMs: open ? 500 : undefined,
      body: (
        <Card>
          <Facts
            across
            facts={[
              [t("Host"), <Host name={target.hostname} />],
              [t("Exit code"), target.exitCode],
              [t("Took"), !open && formatDuration(target.durationMs)],
            ]}
          />
          {target.command && <Output text={target.command} />}
          {target.truncated && (
            <Banner tone="info">
              {t("It printed more than is kept, so the middle is missing.")}
            </Banner>
          )}
          <Printed {...target} whole />
        </Card>
      ),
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

function Buttons({ id, finishedAt, workflowId, counts, totalTargets, forced }: TaskRun): Html {
  const rerun = { action: path`/tasks/${id}/preview`, icon: again };
  const force = forced ? "true" : undefined;
  const repeatable = finishedAt && !workflowId && may(api.rerunTask);
  return (
    <>
      {!finishedAt && may(api.cancelTask) && (
        <Dialog
          label={t("Cancel")}
          danger
          title={t("Cancel this task?")}
          action={path`/tasks/${id}/cancel`}
          submit={t("Cancel it")}
          dismiss={t("Let it run")}
        >
          <p>{t("Commands that are running are ended, and no more hosts start.")}</p>
        </Dialog>
      )}
      {repeatable && Boolean(counts.complete) && counts.complete !== totalTargets && (
        <PostButton {...rerun} label={t("Retry the failed")} values={{ failed: "true", force }} />
      )}
      {repeatable && <PostButton {...rerun} label={t("Run again")} values={{ force }} />}
    </>
  );
}

function Group({ group, taskId }: { group: ResultGroup; taskId: string }): Html {
  const { status, hostnames, exitCode, longestMs, abridged } = group;
  const whole = (hostname: string): string => path`/tasks/${taskId}/${hostname}`;
  const facts = [
    hostnames.length > 1 && plural(hostnames.length, ["{n} host", "{n} hosts"]),
    exitCode && t("exit code {code}", { code: String(exitCode) }),
    longestMs && formatDuration(longestMs),
  ];
  return (
    <Card>
      <div class="row">
        <b>
          <Status {...progress(status)} />
        </b>
        <span class="grow">
          <Chips names={hostnames} href={whole} most={30} />
        </span>
        <small>{facts.filter(Boolean).join(" · ")}</small>
      </div>
      <Printed {...group} />
      {abridged && <a href={whole(hostnames[0]!)}>{t("Show all of it")}</a>}
    </Card>
  );
}

function Printed(
  { status, reason, stdout, stderr, whole }:
    & Pick<TaskTarget, "status" | "reason" | "stdout" | "stderr">
    & { whole?: boolean },
): Html {
  return (
    <>
      {reason && <p class="muted">{sentence(reason)}</p>}
      {stdout && <Output text={stdout} whole={whole} />}
      {stderr && <Output text={stderr} whole={whole} tone="bad" />}
      {!stdout && !stderr && status === "complete" && <small>{t("It printed nothing.")}</small>}
    </>
  );
}

const rerunOf = ({ param, caller }: Visit, form: Form) => (
  {
    id: param("id"),
    operator: caller.name,
    failed: form.checked("failed"),
    force: form.checked("force"),
  }
);

export const runActions: Action[] = [{
  path: "/tasks/:id/preview",
  needs: api.rerunTask,
  act: async (visit, form) =>
    preview(
      await visit.api.rerunTask({ ...rerunOf(visit, form), dryRun: true }),
      path`/tasks/${visit.param("id")}/rerun`,
      form,
    ),
}, {
  path: "/tasks/:id/rerun",
  needs: api.rerunTask,
  act: async (visit, form) => ({
    go: path`/tasks/${(await visit.api.rerunTask(rerunOf(visit, form))).id}`,
  }),
}, {
  path: "/tasks/:id/cancel",
  needs: api.cancelTask,
  async act({ api, param }): Promise<Outcome> {
    const { alreadyEnded } = await api.cancelTask({ id: param("id") });
    return { notice: alreadyEnded ? t("It had already ended.") : t("The task is cancelled.") };
  },
}, {
  path: "/tasks/cancel",
  needs: api.cancelRunningTasks,
  async act({ api }): Promise<Outcome> {
    const { count } = await api.cancelRunningTasks();
    return { notice: plural(count, ["{n} task is cancelled.", "{n} tasks are cancelled."]) };
  },
}];
