import shield from "lucide-static/icons/shield-alert.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import { RISK_LEVELS, type RiskScore } from "../../../../contract/risk.ts";
import { SECOND } from "../../../../lib/duration.ts";
import {
  Card,
  type Child,
  Chips,
  Empty,
  Facts,
  Host,
  type Html,
  number,
  type Pages,
  type State,
  StateBadge,
  Status,
  t,
  Table,
  Tallies,
  TrendCard,
  trendDays,
  type View,
  type Visit,
} from "../../../console/mod.ts";
import german from "./de.json" with { type: "json" };

function levelState(level: RiskScore["level"]): State {
  const states: Record<RiskScore["level"], State> = {
    low: { label: t("Low"), tone: "good" },
    medium: { label: t("Medium"), tone: "info" },
    high: { label: t("High"), tone: "warn" },
    critical: { label: t("Critical"), tone: "bad" },
    unscored: { label: t("Unscored"), tone: "idle" },
  };
  return states[level];
}

export const riskPages: Pages = {
  german,
  pages: [{
    path: "/risk",
    needs: api.fleetRisk,
    nav: { group: "assurance", order: 30, label: () => t("Risk"), icon: shield },
    show: fleetView,
  }],
  hostTabs: [{
    needs: api.envoyRisk,
    slug: "risk",
    order: 60,
    label: () => t("Risk"),
    show: async ({ api }, { id }): Promise<Child> => (
      <Factors {...await api.envoyRisk({ envoyID: id })} />
    ),
  }],
};

async function fleetView(visit: Visit): Promise<View> {
  const { top_risks, distribution, total_envoys, scored_envoys } = await visit.api.fleetRisk({
    limit: 50,
  });
  const { history } = await visit.api.riskHistory({ days: trendDays(visit) });
  const counts = { ...distribution, unscored: total_envoys - scored_envoys };
  return {
    title: t("Risk"),
    about: t("Each host's score, from 0 to 100, is the sum of points for what it reports."),
    actions: <a class="button" href={api.insurancePage.path}>{t("Insurance report")}</a>,
    liveMs: 10 * SECOND,
    body: (
      <>
        <Tallies
          parts={[...RISK_LEVELS.toReversed(), "unscored" as const].map((level) => ({
            ...levelState(level),
            size: counts[level],
          }))}
        />
        <TrendCard
          visit={visit}
          title={t("Average score")}
          tone="warn"
          format={number}
          points={history.flatMap(({ date, avg_score: value }) =>
            value === null ? [] : [{ date, value }]
          )}
        />
        <Card title={t("Hosts with the most risk")} flush>
          <Table
            label={t("Hosts with the most risk")}
            rows={top_risks}
            empty={<Empty icon={shield} title={t("No host has reported enough to be scored")} />}
            columns={[
              { head: t("Host"), cell: ({ hostname }) => <Host name={hostname} tab="risk" /> },
              { head: t("Score"), class: "end", cell: ({ score }) => <b>{score}</b> },
              { head: t("Level"), cell: ({ level }) => <Status {...levelState(level)} /> },
              {
                head: t("Factors"),
                class: "fill wide",
                cell: ({ factors }) => (
                  <Chips
                    most={5}
                    names={factors.filter(({ points }) => points > 0).map(({ name, points }) =>
                      `${name} +${points}`
                    )}
                  />
                ),
              },
            ]}
          />
        </Card>
      </>
    ),
  };
}

function Factors({ score, level, factors, unmeasured }: RiskScore): Html {
  return (
    <>
      <Card>
        <Facts
          across
          facts={[
            [t("Score"), score],
            [t("Level"), <StateBadge {...levelState(level)} />],
            [t("Not measured"), unmeasured.length > 0 && <Chips names={unmeasured} />],
          ]}
        />
      </Card>
      <Card title={t("Factors")} flush>
        <Table
          label={t("Factors")}
          rows={factors}
          empty={<Empty title={t("Nothing that it reports adds points")} />}
          columns={[
            { head: t("Name"), cell: ({ name }) => name },
            { head: t("Points"), class: "end", cell: ({ points }) => <b>{points}</b> },
            { head: t("Details"), class: "fill", cell: ({ detail }) => detail },
          ]}
        />
      </Card>
    </>
  );
}
