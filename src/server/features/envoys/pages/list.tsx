import plus from "lucide-static/icons/plus.svg" with { type: "text" };
import refresh from "lucide-static/icons/refresh-cw.svg" with { type: "text" };
import nothing from "lucide-static/icons/search-x.svg" with { type: "text" };
import server from "lucide-static/icons/server.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import { CONVERGENCE } from "../../../../contract/envoys.ts";
import { CONDITIONS, ENVOY_ORDERS, type FoundEnvoy } from "../../../../contract/overview.ts";
import {
  attempt,
  Card,
  Chips,
  type Column,
  Dialog,
  Empty,
  hostPath,
  type Html,
  Icon,
  may,
  None,
  type Page,
  Pager,
  paging,
  plural,
  Status,
  t,
  Table,
  type View,
  type Visit,
  withQuery,
} from "../../../console/mod.ts";
import { Conditions, LastSeen, stateOf } from "./marks.tsx";
import { Search, Statuses } from "./filters.tsx";

export const listPage: Page = {
  path: "/envoys",
  needs: api.searchEnvoys,
  nav: { group: "fleet", order: 20, label: () => t("Envoys"), icon: server },
  async show(visit): Promise<View> {
    const { total, tags } = await visit.api.fleetSummary();
    return {
      title: t("Envoys"),
      about: plural(total, ["{n} host is enrolled", "{n} hosts are enrolled"]),
      liveMs: 2000,
      actions: (
        <>
          {may(api.updateAllEnvoys) && total > 0 && (
            <Dialog
              label={t("Converge all")}
              icon={refresh}
              title={t("Converge every host now?")}
              action="/envoys/converge"
              submit={t("Converge all")}
            >
              <p>
                {t("Each envoy checks all of its resources at once, and puts right what differs.")}
              </p>
            </Dialog>
          )}
          {may(api.createEnrollToken) && (
            <a class="button primary" href="/enrol">
              <Icon svg={plus} />
              {t("Add a host")}
            </a>
          )}
        </>
      ),
      body: [<Search visit={visit} tags={tags} />, await attempt(() => results(visit))],
    };
  },
};

async function results(visit: Visit): Promise<Html> {
  const { url, query } = visit;
  const page = paging(visit);
  const sort = ENVOY_ORDERS.find((own) => own === query("sort")) ?? "hostname";
  const { envoys, total, counts } = await visit.api.searchEnvoys({
    q: query("q"),
    status: CONVERGENCE.find((own) => own === query("status")),
    condition: CONDITIONS.find((own) => own === query("condition")),
    tag: url.searchParams.getAll("tag"),
    where: url.searchParams.getAll("where").map((own) => own.trim()),
    sort,
    limit: page.limit,
    offset: page.offset,
  });
  const by = (order: typeof sort): Column<FoundEnvoy>["sort"] => (
    { href: withQuery(url, { sort: order, page: "" }), current: order === sort }
  );
  const empty = url.searchParams.size === 0
    ? (
      <Empty
        icon={server}
        title={t("No hosts yet")}
        text={t("They appear here as soon as an admin enrols them.")}
      />
    )
    : (
      <Empty icon={nothing} title={t("No envoy matches")}>
        <a class="button" href="/envoys">{t("Clear the filters")}</a>
      </Empty>
    );
  return (
    <>
      <Statuses visit={visit} counts={counts} />
      <Card flush>
        <Table
          label={t("Envoys")}
          rows={envoys}
          empty={empty}
          columns={[
            // A revoked envoy's name may belong to another by now.
            {
              head: t("Host"),
              sort: by("hostname"),
              cell: (own) => (
                <a class="name" href={hostPath(own.revoked ? own.id : own.hostname)}>
                  {own.hostname}
                </a>
              ),
            },
            {
              head: t("Status"),
              sort: by("status"),
              cell: (own) => (
                <span class="row">
                  <Status {...stateOf(own)} />
                  <Conditions envoy={own} />
                </span>
              ),
            },
            { head: t("Address"), class: "wide mono", cell: (own) => own.ipAddress || <None /> },
            { head: t("System"), class: "wide", cell: (own) => own.os || <None /> },
            {
              head: t("Tags"),
              class: "wide fill",
              cell: (own) => (
                <Chips
                  names={own.tags}
                  most={3}
                  href={(tag) => withQuery(url, { tag, page: "" })}
                />
              ),
            },
            {
              head: t("Last seen"),
              sort: by("seen"),
              class: "wide end muted",
              cell: (own) => <LastSeen envoy={own} />,
            },
          ]}
        />
        <Pager {...page} total={total} />
      </Card>
    </>
  );
}
