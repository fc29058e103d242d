import clock from "lucide-static/icons/calendar-clock.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import type { Firing } from "../../../../contract/schedules.ts";
import {
  Badge,
  Card,
  Empty,
  type Html,
  None,
  type Pages,
  path,
  sentence,
  type State,
  Status,
  t,
  Table,
  Time,
  type View,
} from "../../../console/mod.ts";
import german from "./de.json" with { type: "json" };

export const schedulesPages: Pages = {
  german,
  pages: [{
    path: "/schedules",
    needs: api.listSchedules,
    nav: { group: "change", order: 50, label: () => t("Schedules"), icon: clock },
    async show({ api }): Promise<View> {
      const [{ schedules }, { firings }] = [
        await api.listSchedules(),
        await api.listFirings({ limit: 50 }),
      ];
      return {
        title: t("Schedules"),
        about: t("Tasks and workflows that start by themselves"),
        liveMs: 5000,
        body: [
          <Card flush>
            <Table
              label={t("Schedules")}
              rows={schedules}
              empty={
                <Empty
                  icon={clock}
                  title={t("Nothing is scheduled")}
                  text={t(
                    "Give a task or a workflow a schedule, in cron's notation, and publish it.",
                  )}
                />
              }
              columns={[
                { head: t("Name"), class: "fill", cell: (own) => <Name {...own} /> },
                {
                  head: t("Schedule"),
                  class: "wide mono",
                  cell: ({ cron, timezone }) => `${cron} · ${timezone}`,
                },
                {
                  head: t("Last time"),
                  class: "wide",
                  cell: ({ last }) => last ? <Result {...last} /> : <None />,
                },
                {
                  head: t("Next time"),
                  class: "end",
                  cell: ({ nextAt }) => <Time at={nextAt} as="full" />,
                },
              ]}
            />
          </Card>,
          firings.length > 0 && (
            <Card title={t("History")} flush>
              <Table
                label={t("History")}
                rows={firings}
                columns={[
                  { head: t("Name"), cell: (own) => <Name {...own} /> },
                  { head: t("Result"), cell: (own) => <Result {...own} /> },
                  {
                    head: t("Reason"),
                    class: "wide fill muted",
                    cell: ({ reason }) => reason && sentence(reason),
                  },
                  {
                    head: t("When"),
                    class: "end muted",
                    cell: ({ dueAt }) => <Time at={dueAt} as="full" />,
                  },
                ]}
              />
            </Card>
          ),
        ],
      };
    },
  }],
};

function Name({ name, kind }: Pick<Firing, "name" | "kind">): Html {
  return (
    <span class="row">
      <b>{name}</b>
      <Badge>{kind === "task" ? t("Task") : t("Workflow")}</Badge>
    </span>
  );
}

function Result({ outcome, kind, runId }: Firing): Html {
  const states: Record<Firing["outcome"], State> = {
    started: { label: t("Started"), tone: "good" },
    missed: { label: t("Missed"), tone: "warn" },
    overlapped: { label: t("Overlapped"), tone: "warn" },
    refused: { label: t("Refused"), tone: "bad" },
  };
  const status = <Status {...states[outcome]} />;
  return runId ? <a href={path`/${kind}s/${runId}`}>{status}</a> : status;
}
