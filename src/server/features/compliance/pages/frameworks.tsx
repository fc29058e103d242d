import clipboard from "lucide-static/icons/clipboard-check.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import type { ControlReport } from "../../../../contract/compliance.ts";
import { SECOND } from "../../../../lib/duration.ts";
import {
  Card,
  Chips,
  Empty,
  None,
  number,
  type Page,
  pageOf,
  Pager,
  paging,
  path,
  percent,
  Status,
  t,
  Table,
  Tallies,
  TrendCard,
  trendDays,
  type View,
  withQuery,
} from "../../../console/mod.ts";
import { controlState, frameworkPath, SHOWN_STATUSES, StatusMeter, Warnings } from "./marks.tsx";

export const frameworksPage: Page = {
  path: "/compliance",
  needs: api.listFrameworks,
  nav: { group: "assurance", order: 10, label: () => t("Compliance"), icon: clipboard },
  async show({ api }): Promise<View> {
    const { frameworks, warnings } = await api.listFrameworks();
    return {
      title: t("Compliance"),
      about: t(
        "A control is satisfied only by evidence: configcrates, trait checks and documents.",
      ),
      liveMs: 10 * SECOND,
      body: (
        <>
          <Warnings warnings={warnings} />
          <Card flush>
            <Table
              label={t("Frameworks")}
              rows={frameworks}
              columns={[
                {
                  head: t("Framework"),
                  class: "fill",
                  cell: ({ slug, title, covers }) => (
                    <div class="stack closest">
                      <a class="name" href={frameworkPath(slug)}>{title}</a>
                      <small>{covers}</small>
                    </div>
                  ),
                },
                {
                  head: t("Controls"),
                  cell: ({ counts, total }) => (
                    <div class="stack closest">
                      <span>{t("{part} of {total}", { part: counts.satisfied, total })}</span>
                      <StatusMeter counts={counts} />
                    </div>
                  ),
                },
                ...SHOWN_STATUSES.slice(1).map((status) => ({
                  head: controlState(status).label,
                  class: "wide end",
                  cell: ({ counts }: typeof frameworks[0]) =>
                    counts[status] ? number(counts[status]) : <None />,
                })),
              ]}
            />
          </Card>
        </>
      ),
    };
  },
};

export const frameworkPage: Page = {
  path: "/compliance/:slug",
  needs: api.getFramework,
  async show(visit): Promise<View> {
    const { slug, title, covers, counts, controls, warnings } = await visit.api.getFramework({
      slug: visit.param("slug"),
    });
    const { history } = await visit.api.complianceHistory({ slug, days: trendDays(visit) });
    const wanted = visit.query("status");
    const shown = controls.filter(({ status }) => status === (wanted ?? status));
    const page = paging(visit, 200);
    return {
      title,
      about: covers,
      crumbs: [{ label: t("Compliance"), href: "/compliance" }],
      liveMs: 5 * SECOND,
      actions: (
        <>
          <a class="button" href={path`/api/v1/report/compliance/${slug}`}>{t("Report as PDF")}</a>
          <a class="button primary" href={path`/api/v1/report/audit-bundle/${slug}`}>
            {t("Audit bundle")}
          </a>
        </>
      ),
      body: (
        <>
          <Warnings warnings={warnings} />
          <Tallies
            parts={SHOWN_STATUSES.map((status) => ({
              ...controlState(status),
              size: counts[status],
              href: withQuery(visit.url, { status: status === wanted ? "" : status, page: "" }),
              current: status === wanted,
            }))}
          />
          <TrendCard
            visit={visit}
            title={t("Controls satisfied")}
            tone="good"
            format={(value) => percent(value, 100)}
            points={history.map(({ date, counts, total }) => ({
              date,
              value: 100 * counts.satisfied / total,
            }))}
          />
          <Card title={t("Controls")} flush>
            <Table
              label={t("Controls")}
              rows={pageOf(shown, page)}
              empty={<Empty title={t("No control has this status")} />}
              columns={[
                {
                  head: t("Control"),
                  cell: ({ id }) => <a class="name" href={frameworkPath(slug, id)}>{id}</a>,
                },
                { head: t("Status"), cell: ({ status }) => <Status {...controlState(status)} /> },
                { head: t("Title"), class: "fill wide", cell: ({ title }) => title },
                {
                  head: t("Evidence"),
                  class: "fill wide",
                  cell: (own) => <Chips names={evidenceNames(own)} most={2} />,
                },
                {
                  head: t("Hosts"),
                  class: "wide end",
                  cell: ({ scope, host_counts }) =>
                    scope.hosts > 0
                      ? t("{part} of {total}", { part: host_counts.satisfied, total: scope.hosts })
                      : <None />,
                },
              ]}
            />
            <Pager {...page} total={shown.length} />
          </Card>
        </>
      ),
    };
  },
};

function evidenceNames({ configcrates, traits, documents = [] }: ControlReport): string[] {
  const applied = [...configcrates, ...traits].filter((own) =>
    own.passed + own.failed + own.unknown > 0
  );
  return [...applied.map(({ name }) => name), ...documents.map(({ filename }) => filename)];
}
