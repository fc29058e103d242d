import terminal from "lucide-static/icons/square-terminal.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import { clip } from "../../../../lib/text.ts";
import { countsText, Icon, type Pages, path, t, withQuery } from "../../../console/mod.ts";
import german from "./de.json" with { type: "json" };
import { definitionsPage } from "./defined.tsx";
import { dispatchActions, dispatchPage } from "./dispatch.tsx";
import { historyPage, stateOf } from "./history.tsx";
import { targetPage } from "./results.tsx";
import { runPage } from "./run.tsx";
import { runActions } from "./run_actions.tsx";

export const tasksPages: Pages = {
  german,
  pages: [historyPage, definitionsPage, dispatchPage, runPage, targetPage],
  actions: [...dispatchActions, ...runActions],
  hostActions: [{
    needs: api.dispatchTask,
    order: 10,
    show: (_, { hostname }) => (
      <a class="button" href={withQuery("/tasks/new", { target: hostname })}>
        <Icon svg={terminal} />
        {t("Run a task")}
      </a>
    ),
  }],
  activity: [{
    needs: api.listTasks,
    list: async ({ api }) =>
      (await api.listTasks({ limit: 4 })).tasks.map((task) => ({
        at: task.createdAt,
        icon: terminal,
        tone: stateOf(task).tone,
        title: t("{actor} ran “{command}”", {
          actor: task.operator,
          command: clip(task.taskName ?? task.command, 48),
        }),
        detail: `${task.target} · ${countsText(task.counts)}`,
        href: path`/tasks/${task.id}`,
      })),
  }],
};
