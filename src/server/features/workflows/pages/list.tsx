import workflow from "lucide-static/icons/workflow.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import {
  Card,
  Chips,
  definitionColumn,
  Empty,
  historyColumns,
  may,
  None,
  Older,
  type Page,
  path,
  progress,
  Status,
  t,
  Table,
  valueText,
  type View,
  withQuery,
} from "../../../console/mod.ts";

const LIMIT = 50;

export const listPage: Page = {
  path: "/workflows",
  needs: api.listWorkflows,
  nav: { group: "change", order: 40, label: () => t("Workflows"), icon: workflow },
  async show(visit): Promise<View> {
    const { workflows: defined } = await visit.api.listDefinitions();
    const { workflows: runs } = await visit.api.listWorkflows({
      limit: LIMIT + 1,
      before: visit.query("before"),
    });
    return {
      title: t("Workflows"),
      about: t("Tasks in steps, with conditions and rolling batches"),
      liveMs: 1000,
      body: [
        <Card title={t("Defined")} flush>
          <Table
            label={t("Defined")}
            rows={defined}
            empty={
              <Empty
                icon={workflow}
                title={t("No workflow is defined")}
                text={t("Publish a file under workflows/, and it appears here.")}
              />
            }
            columns={[
              definitionColumn(),
              {
                head: t("Steps"),
                class: "wide",
                cell: ({ steps }) => <Chips names={steps} most={5} />,
              },
              {
                head: t("Target"),
                class: "wide mono muted",
                cell: ({ target }) => target ?? <None />,
              },
              may(api.runWorkflow) &&
              {
                head: t("Actions"),
                unseen: true,
                class: "end",
                cell: ({ name }) => (
                  <a class="button small" href={withQuery("/workflows/new", { name })}>
                    {t("Run…")}
                  </a>
                ),
              },
            ]}
          />
        </Card>,
        defined.length + runs.length > 0 && (
          <Card title={t("History")} flush>
            <Table
              label={t("History")}
              rows={runs.slice(0, LIMIT)}
              empty={<Empty title={t("No workflow has run yet")} />}
              columns={[
                {
                  head: t("Workflow"),
                  class: "fill",
                  cell: ({ id, workflowName }) => (
                    <a class="name" href={path`/workflows/${id}`}>{workflowName}</a>
                  ),
                },
                {
                  head: t("Target"),
                  class: "wide mono muted",
                  cell: ({ target }) => target ? valueText(target, 28) : <None />,
                },
                { head: t("Status"), cell: ({ status }) => <Status {...progress(status)} /> },
                {
                  head: t("Step"),
                  class: "wide",
                  cell: (run) => t("{n} of {total}", { n: run.currentStep, total: run.totalSteps }),
                },
                ...historyColumns(),
              ]}
            />
            <Older url={visit.url} last={runs.length > LIMIT ? runs[LIMIT - 1]!.id : undefined} />
          </Card>
        ),
      ],
    };
  },
};
