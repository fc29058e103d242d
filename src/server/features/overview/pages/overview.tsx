import check from "lucide-static/icons/circle-check.svg" with { type: "text" };
import historyIcon from "lucide-static/icons/history.svg" with { type: "text" };
import gauge from "lucide-static/icons/layout-dashboard.svg" with { type: "text" };
import server from "lucide-static/icons/server.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import { CONVERGENCE } from "../../../../contract/envoys.ts";
import type { FleetSummary } from "../../../../contract/overview.ts";
import { compareText } from "../../../../lib/text.ts";
import {
  Card,
  type Child,
  convergence,
  Empty,
  type Html,
  Icon,
  type Item,
  may,
  number,
  type Page,
  percent,
  plural,
  Segments,
  Status,
  t,
  Time,
  type Tone,
  type View,
  withQuery,
} from "../../../console/mod.ts";
import { ConvergenceChart } from "./chart.tsx";
import { HeatMap } from "./heat_map.tsx";

const GRAVITY: Tone[] = ["bad", "warn", "idle", "info", "good"];
const MOST_CHANGES = 8;

export const overviewPage: Page = {
  path: "/",
  needs: api.fleetSummary,
  nav: { group: "fleet", order: 10, label: () => t("Overview"), icon: gauge },
  async show(visit): Promise<View> {
    const summary = await visit.api.fleetSummary();
    const title = t("Overview");
    if (summary.total === 0) return { title, liveMs: 2000, body: <NoHosts /> };

    const periods = { "1h": t("Hour"), "24h": t("Day"), "7d": t("Week"), "30d": t("Month") };
    const period = Object.keys(periods).find((own) => own === visit.query("period")) ?? "24h";
    const history = await visit.api.fleetHistory({ period });
    const gather = async <T,>(sources: { list(own: typeof visit): Promise<T[]> }[]): Promise<T[]> =>
      (await Promise.all(sources.map(({ list }) => list(visit)))).flat();
    const attention = (await gather(visit.parts("attention")))
      .sort((a, b) => GRAVITY.indexOf(a.tone) - GRAVITY.indexOf(b.tone));
    const changes = (await gather(visit.parts("activity")))
      .sort((a, b) => compareText(b.at, a.at)).slice(0, MOST_CHANGES);
    const links = Object.entries(periods).map(([own, label]) => (
      { label, href: withQuery("/", { period: own }), current: own === period }
    ));

    return {
      title,
      about: plural(
        summary.total,
        ["{n} host, {share} converged", "{n} hosts, {share} converged"],
        {
          share: percent(summary.counts.converged, summary.total),
        },
      ),
      liveMs: 2000,
      body: (
        <>
          <Counts {...summary} />
          <div class="columns level">
            <Card title={t("Convergence")} aside={<Segments label={t("Period")} links={links} />}>
              <ConvergenceChart {...history} />
            </Card>
            <Card title={t("All hosts")} aside={<a href="/envoys">{t("List them")}</a>}>
              <HeatMap hosts={summary.hosts} />
            </Card>
          </div>
          <div class="columns">
            <Card title={t("Needs attention")} flush>
              {attention.length === 0
                ? <Empty icon={check} title={t("Nothing needs you right now")} />
                : (
                  <ul class="list">
                    {attention.map((item) => (
                      <Line item={item} mark={<i class={`dot ${item.tone}`} />} />
                    ))}
                  </ul>
                )}
            </Card>
            <Card title={t("Recent changes")} flush>
              {changes.length === 0
                ? <Empty icon={historyIcon} title={t("Nothing has changed yet")} />
                : (
                  <ul class="list">
                    {changes.map((item) => (
                      <Line
                        item={item}
                        at={item.at}
                        mark={
                          <span class={`emblem ${item.tone}`}>
                            <Icon svg={item.icon} />
                          </span>
                        }
                      />
                    ))}
                  </ul>
                )}
            </Card>
          </div>
        </>
      ),
    };
  },
};

function Counts({ counts, total }: FleetSummary): Html {
  return (
    <div class="counts">
      {CONVERGENCE.map((status) => (
        <a class={counts[status] ? "card" : "card none"} href={withQuery("/envoys", { status })}>
          <Status {...convergence(status)} />
          <b>{number(counts[status])}</b>
          <small>{percent(counts[status], total)}</small>
        </a>
      ))}
    </div>
  );
}

function Line({ item, mark, at }: { item: Item; mark: Child; at?: string }): Html {
  return (
    <li>
      {mark}
      <div class="grow">
        <a class="name clip" href={item.href}>{item.title}</a>
        {item.detail && <small class="clip" title={item.detail}>{item.detail}</small>}
      </div>
      {at && <Time at={at} />}
    </li>
  );
}

function NoHosts(): Html {
  const enrols = may(api.createEnrollToken);
  const text = enrols
    ? t("A host joins with one line, and appears here within seconds.")
    : t("They appear here as soon as an admin enrols them.");
  return (
    <Card>
      <Empty icon={server} title={t("No hosts yet")} text={text}>
        {enrols && <a class="button primary" href="/enrol">{t("Add a host")}</a>}
      </Empty>
    </Card>
  );
}
