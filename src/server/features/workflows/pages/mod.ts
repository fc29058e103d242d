import workflow from "lucide-static/icons/workflow.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import { type Pages, path, progress, t } from "../../../console/mod.ts";
import german from "./de.json" with { type: "json" };
import { listPage } from "./list.tsx";
import { abortAction, runPage } from "./run.tsx";
import { startActions, startPage } from "./start.tsx";

export const workflowsPages: Pages = {
  german,
  pages: [listPage, startPage, runPage],
  actions: [...startActions, abortAction],
  activity: [{
    needs: api.listWorkflows,
    list: async ({ api }) =>
      (await api.listWorkflows({ limit: 3 })).workflows.map((run) => ({
        at: run.createdAt,
        icon: workflow,
        tone: progress(run.status).tone,
        title: t("{actor} started “{name}”", { actor: run.operator, name: run.workflowName }),
        detail: [run.target, progress(run.status).label].filter(Boolean).join(" · "),
        href: path`/workflows/${run.id}`,
      })),
  }],
};
