import search from "lucide-static/icons/search.svg" with { type: "text" };
import nothing from "lucide-static/icons/search-x.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import {
  attempt,
  Card,
  Chips,
  Empty,
  Filters,
  hostPath,
  type Html,
  Input,
  None,
  type Page,
  pageOf,
  Pager,
  paging,
  plural,
  t,
  Table,
  valueText,
  type Visit,
} from "../../../console/mod.ts";
import { configView } from "./frame.tsx";
import { Crates } from "./marks.tsx";

export const searchPage: Page = {
  path: "/config/search",
  needs: api.searchConfig,
  show: (visit) =>
    configView(visit, async () => [
      <Filters submit={t("Search")}>
        <Input
          label={t("Match pattern")}
          name="match"
          value={visit.query("match")}
          placeholder="web-*"
        />
        <Input
          label={t("Configcrate")}
          name="configcrate"
          value={visit.query("configcrate")}
          placeholder="nginx"
        />
        <Input label={t("Variable")} name="var" value={visit.query("var")} placeholder="db.port" />
      </Filters>,
      await attempt(() => results(visit)),
    ]),
};

async function results(visit: Visit): Promise<Html> {
  const [match, configcrate, name] = ["match", "configcrate", "var"].map(visit.query);
  if (!match && !configcrate && !name) {
    return (
      <Card>
        <Empty
          icon={search}
          title={t("Search the tree")}
          text={t("Find the match blocks that give a configcrate or set a variable.")}
        />
      </Card>
    );
  }
  const { entries } = await visit.api.searchConfig({ match, configcrate, var: name });
  const reach = configcrate && entries.length > 0 &&
    await visit.api.previewConfigcrate({ configcrate });
  const page = paging(visit);
  return (
    <>
      <Card flush>
        <Table
          label={t("Match blocks")}
          rows={pageOf(entries, page)}
          empty={<Empty icon={nothing} title={t("No match block fits")} />}
          columns={[
            { head: t("Match"), cell: (entry) => <b>{entry.match}</b> },
            { head: t("Folder"), class: "wide mono muted", cell: ({ dir }) => dir },
            {
              head: t("Configcrates"),
              class: "fill",
              cell: ({ total }) => <Crates names={total} />,
            },
            {
              head: t("Variables"),
              class: "fill mono",
              cell: ({ vars }) =>
                Object.keys(vars).length === 0
                  ? <None />
                  : Object.entries(vars).slice(0, 12).map(([key, value]) => (
                    <div>{key}: {valueText(value, 48)}</div>
                  )),
            },
          ]}
        />
        <Pager {...page} total={entries.length} />
      </Card>
      {reach && (
        <Card
          title={plural(reach.count, ["{n} host has {crate}", "{n} hosts have {crate}"], {
            crate: reach.configcrate,
          })}
        >
          <Chips
            names={reach.affected.map(({ hostname }) => hostname)}
            href={(own) => hostPath(own, "configuration")}
            most={60}
          />
        </Card>
      )}
    </>
  );
}
