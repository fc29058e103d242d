import { api } from "../../../../contract/api.ts";
import type { StepResult } from "../../../../contract/workflows.ts";
import {
  type Action,
  Banner,
  Card,
  CountsMeter,
  countsText,
  Dialog,
  Empty,
  Facts,
  type Html,
  may,
  type Outcome,
  type Page,
  pageOf,
  Pager,
  paging,
  path,
  progress,
  sentence,
  StateBadge,
  Status,
  t,
  Table,
  Time,
  took,
  type View,
} from "../../../console/mod.ts";

export const runPage: Page = {
  path: "/workflows/:id",
  needs: api.getWorkflow,
  async show(visit): Promise<View> {
    const run = await visit.api.getWorkflow({ id: visit.param("id"), omitOutput: true });
    const [page, batched] = [paging(visit, 100), run.totalBatches > 1];
    return {
      title: run.workflowName,
      crumbs: [{ label: t("Workflows"), href: "/workflows" }],
      badge: <StateBadge {...progress(run.status)} />,
      liveMs: run.finishedAt ? undefined : 500,
      actions: run.status === "running" && may(api.abortWorkflow) && (
        <Dialog
          label={t("Abort")}
          danger
          title={t("Abort this workflow?")}
          action={path`/workflows/${run.id}/abort`}
          submit={t("Abort it")}
          dismiss={t("Let it run")}
        >
          <p>{t("Commands that are running are ended, and no more hosts start.")}</p>
        </Dialog>
      ),
      body: [
        run.reason && <Banner tone="bad">{sentence(run.reason)}</Banner>,
        <Card>
          <Facts
            across
            facts={[
              [t("Target"), run.target && <code>{run.target}</code>],
              [t("By"), run.operator],
              [t("Started"), <Time at={run.createdAt} as="full" />],
              [t("Took"), took(run.createdAt, run.finishedAt)],
              [t("Step"), t("{n} of {total}", { n: run.currentStep, total: run.totalSteps })],
              [
                t("Batch"),
                batched && t("{n} of {total}", { n: run.currentBatch, total: run.totalBatches }),
              ],
              [t("Failed hosts"), run.failures],
            ]}
          />
        </Card>,
        <Card flush>
          <Steps steps={pageOf(run.steps, page)} batched={batched} />
          <Pager {...page} total={run.steps.length} />
        </Card>,
      ],
    };
  },
};

function Steps({ steps, batched }: { steps: StepResult[]; batched: boolean }): Html {
  return (
    <Table
      label={t("Steps")}
      rows={steps}
      empty={<Empty title={t("No step has begun")} />}
      columns={[
        batched && { head: t("Batch"), class: "muted", cell: ({ batch }) => batch },
        {
          head: t("Step"),
          cell: ({ name, taskId }) =>
            taskId ? <a class="name" href={path`/tasks/${taskId}`}>{name}</a> : name,
        },
        { head: t("Status"), cell: ({ status }) => <Status {...progress(status)} /> },
        {
          head: t("Hosts"),
          class: "wide",
          cell: ({ counts, taskId }) => taskId && <CountsMeter counts={counts} />,
        },
        {
          head: t("Result"),
          class: "wide fill muted",
          cell: ({ counts, reason }) => reason ? sentence(reason) : countsText(counts),
        },
        {
          head: t("Took"),
          class: "wide end muted",
          cell: (step) => took(step.startedAt, step.finishedAt),
        },
        {
          head: t("Actions"),
          unseen: true,
          class: "end",
          cell: ({ taskId }) => taskId && <a href={path`/tasks/${taskId}`}>{t("Output")}</a>,
        },
      ]}
    />
  );
}

export const abortAction: Action = {
  path: "/workflows/:id/abort",
  needs: api.abortWorkflow,
  async act({ api, param }): Promise<Outcome> {
    await api.abortWorkflow({ id: param("id") });
    return {};
  },
};
