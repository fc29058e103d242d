import radar from "lucide-static/icons/radar.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import type { Finding, QueryAnswer } from "../../../../contract/query.ts";
import {
  attempt,
  Card,
  Chips,
  Empty,
  Filters,
  hostPath,
  type Html,
  Input,
  number,
  pageOf,
  Pager,
  type Pages,
  paging,
  Status,
  t,
  Table,
  valueText,
  type View,
  type Visit,
} from "../../../console/mod.ts";
import german from "./de.json" with { type: "json" };

export const queryPages: Pages = {
  german,
  pages: [{
    path: "/query",
    needs: api.liveQuery,
    nav: { group: "fleet", order: 40, label: () => t("Live query"), icon: radar },
    async show(visit): Promise<View> {
      const [traitPath, target = "*"] = [visit.query("trait"), visit.query("target")];
      // A link on another site fills the form in, and cannot make the fleet do anything by itself.
      const ours = !/-site$/.test(visit.request.headers.get("sec-fetch-site") ?? "");
      return {
        title: t("Live query"),
        about: t(
          "Envoys collect a trait afresh. Those that are away answer with what they last reported.",
        ),
        body: [
          <Filters submit={t("Ask")}>
            <Input
              label={t("Trait")}
              name="trait"
              value={traitPath}
              placeholder="kernel.release"
              required
            />
            <Input label={t("Target")} name="target" value={target} required />
          </Filters>,
          traitPath && ours
            ? await attempt(async () => (
              <Answer visit={visit} answer={await visit.api.liveQuery({ traitPath, target })} />
            ))
            : (
              <Card>
                <Empty
                  icon={radar}
                  title={t("Ask the fleet a question")}
                  text={t(
                    "Name a trait, such as packages.installed.openssl. A host's page lists them all.",
                  )}
                />
              </Card>
            ),
        ],
      };
    },
  }],
};

/** Hosts that say the same share a row. */
function Answer(
  { visit, answer: { responded, offline, timedOut, counts } }: {
    visit: Visit;
    answer: QueryAnswer;
  },
): Html {
  const alike = (findings: (Finding & { hostname: string })[], fresh: boolean) =>
    [
      ...Map.groupBy(findings, ({ value, found, error }) => JSON.stringify([value, found, error]))
        .values(),
    ]
      .map((own) => ({ ...own[0]!, fresh, hosts: own.map(({ hostname }) => hostname) }))
      .sort((a, b) => b.hosts.length - a.hosts.length);
  const [rows, page] = [[...alike(responded, true), ...alike(offline, false)], paging(visit, 200)];
  const traitsOf = (hostname: string): string => hostPath(hostname, "traits");
  return (
    <>
      <Card
        title={t("Answers")}
        aside={
          <span class="muted">
            {t("{responded} fresh, {offline} stored, {timedOut} missing", counts)}
          </span>
        }
        flush
      >
        <Table
          label={t("Answers")}
          rows={pageOf(rows, page)}
          empty={<Empty title={t("No host answered")} />}
          columns={[
            {
              head: t("Value"),
              class: "fill",
              cell: ({ found, value, error, hosts }) => [
                found
                  ? <code>{valueText(value, 2000)}</code>
                  : <span class="muted">{t("It has no such trait")}</span>,
                error && <div class="bad inked">{error}</div>,
                <div class="narrow">
                  <Chips names={hosts} href={traitsOf} most={3} />
                </div>,
              ],
            },
            {
              head: t("Source"),
              cell: ({ fresh }) =>
                fresh
                  ? <Status tone="good" label={t("Fresh")} />
                  : <Status tone="idle" label={t("Stored")} />,
            },
            { head: t("Count"), class: "end", cell: ({ hosts }) => number(hosts.length) },
            {
              head: t("Hosts"),
              class: "wide fill",
              cell: ({ hosts }) => <Chips names={hosts} href={traitsOf} most={8} />,
            },
          ]}
        />
        <Pager {...page} total={rows.length} />
      </Card>
      {timedOut.length > 0 && (
        <Card title={t("Did not answer in time")}>
          <Chips names={timedOut.map(({ hostname }) => hostname)} href={traitsOf} most={200} />
        </Card>
      )}
    </>
  );
}
