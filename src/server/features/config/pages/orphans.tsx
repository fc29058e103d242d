import check from "lucide-static/icons/circle-check.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import type { Orphan } from "../../../../contract/config_orphans.ts";
import {
  Card,
  Empty,
  Host,
  type Html,
  type Page,
  pageOf,
  Pager,
  paging,
  t,
  Table,
  Time,
} from "../../../console/mod.ts";
import { configView } from "./frame.tsx";

export const orphansPage: Page = {
  path: "/config/orphans",
  needs: api.listOrphans,
  show: (visit) =>
    configView(visit, async () => {
      const rows = (await visit.api.listOrphans()).envoys
        .flatMap(({ hostname, orphans }) => orphans.map((orphan) => ({ ...orphan, hostname })));
      const page = paging(visit);
      const about = t(
        "A resource that leaves the policy stays on the host. Give it state: absent to remove it.",
      );
      if (rows.length === 0) {
        return (
          <Card>
            <Empty icon={check} title={t("Nothing was left behind")} text={about} />
          </Card>
        );
      }
      return [
        <p class="muted">{about}</p>,
        <Card flush>
          <OrphansTable rows={pageOf(rows, page)} />
          <Pager {...page} total={rows.length} />
        </Card>,
      ];
    }),
};

export function OrphansTable({ rows }: { rows: (Orphan & { hostname?: string })[] }): Html {
  return (
    <Table
      label={t("Orphans")}
      rows={rows}
      columns={[
        Boolean(rows[0]?.hostname) &&
        { head: t("Host"), cell: ({ hostname }) => <Host name={hostname!} tab="configuration" /> },
        { head: t("Left behind"), class: "fill mono", cell: ({ subject }) => subject },
        { head: t("Type"), class: "wide", cell: ({ type }) => type },
        { head: t("Resource"), class: "wide", cell: ({ resource }) => resource },
        { head: t("Since"), class: "end muted", cell: ({ since }) => <Time at={since} /> },
      ]}
    />
  );
}
