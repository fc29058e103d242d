import activity from "lucide-static/icons/activity.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import { listSome } from "../../../../lib/text.ts";
import {
  Card,
  type Child,
  convergence,
  Empty,
  hostPath,
  type Html,
  type Pages,
  t,
  Time,
  withQuery,
} from "../../../console/mod.ts";
import german from "./de.json" with { type: "json" };
import { Resources, Run, tally, triggerOf } from "./run.tsx";

const [SOME, MOST] = [15, 100];

export const runsPages: Pages = {
  german,
  hostCards: [{
    needs: api.listRuns,
    order: 10,
    async show({ api, param }, { id }): Promise<Child> {
      const { runs: [run] } = await api.listRuns({ id, limit: 1 });
      const all = <a href={hostPath(param("host"), "runs")}>{t("All runs")}</a>;
      if (!run) {
        return (
          <Card title={t("Latest run")} flush>
            <NoRuns />
          </Card>
        );
      }
      return (
        <Card title={t("Latest run")} aside={all}>
          <div class="row">
            <span class="grow">
              <b>{tally(run)}</b> <span class="muted">{triggerOf(run)}</span>
            </span>
            <span class="muted">
              <Time at={run.finished_at} />
            </span>
          </div>
          <Resources run={run} most={4} />
        </Card>
      );
    },
  }],
  hostTabs: [{
    needs: api.listRuns,
    order: 10,
    slug: "runs",
    label: () => t("Runs"),
    async show({ api, url, query }, { id }): Promise<Child> {
      const limit = query("all") ? MOST : SOME;
      const { runs } = await api.listRuns({ id, limit });
      if (runs.length === 0) {
        return (
          <Card>
            <NoRuns />
          </Card>
        );
      }
      return (
        <>
          <Card flush>{runs.map((run, at) => <Run run={run} open={at === 0} />)}</Card>
          <div class="row">
            <small class="grow">
              {t("A run that changes nothing and equals the one before is not kept.")}
            </small>
            {runs.length === SOME && (
              <a class="button small" href={withQuery(url, { all: "true" })}>
                {t("Show older runs")}
              </a>
            )}
          </div>
        </>
      );
    },
  }],
  activity: [{
    needs: api.recentRuns,
    list: async ({ api }) =>
      (await api.recentRuns({ limit: 4 })).runs.map((run) => ({
        at: run.received_at,
        icon: activity,
        tone: convergence(run.status).tone,
        title: run.failed.length > 0
          ? t("A run failed on {host}", { host: run.hostname })
          : run.trigger === "drift"
          ? t("Drift was corrected on {host}", { host: run.hostname })
          : t("A run changed {host}", { host: run.hostname }),
        detail: listSome(run.failed.length > 0 ? run.failed : run.changed),
        href: `${hostPath(run.hostname, "runs")}#run-${encodeURIComponent(run.id)}`,
      })),
  }],
};

function NoRuns(): Html {
  return (
    <Empty
      icon={activity}
      title={t("No runs yet")}
      text={t("The envoy reports its first once it has connected and has a policy.")}
    />
  );
}
