import again from "lucide-static/icons/rotate-cw.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import { type TaskRun } from "../../../../contract/tasks.ts";
import {
  type Action,
  Dialog,
  type Form,
  type Html,
  may,
  type Outcome,
  path,
  plural,
  PostButton,
  t,
  type Visit,
} from "../../../console/mod.ts";
import { preview } from "./preview.tsx";

export function Buttons(
  { id, finishedAt, workflowId, counts, totalTargets, forced }: TaskRun,
): Html {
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
