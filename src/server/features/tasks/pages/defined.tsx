import terminal from "lucide-static/icons/square-terminal.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import {
  Banner,
  Card,
  definitionColumn,
  Empty,
  may,
  None,
  type Page,
  t,
  Table,
  valueText,
  type View,
  withQuery,
} from "../../../console/mod.ts";
import { frame } from "./history.tsx";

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
              definitionColumn(),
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
