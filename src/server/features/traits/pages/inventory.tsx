import boxes from "lucide-static/icons/boxes.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import { type InventoryEntry, splitPaths } from "../../../../contract/traits.ts";
import {
  attempt,
  Card,
  Empty,
  Filters,
  Host,
  type Html,
  Input,
  Meter,
  None,
  number,
  type Page,
  pageOf,
  Pager,
  paging,
  plural,
  t,
  Table,
  valueText,
  type View,
  type Visit,
  withQuery,
} from "../../../console/mod.ts";

const USUAL = "os.name, os.version, kernel.release, virtualization.kind";
const [MOST_COLUMNS, MOST_TALLIES, MOST_VALUES] = [12, 4, 5];

export const inventoryPage: Page = {
  path: "/inventory",
  needs: api.getInventory,
  nav: { group: "fleet", order: 30, label: () => t("Inventory"), icon: boxes },
  async show(visit): Promise<View> {
    const show = splitPaths(visit.query("show") ?? "").length > 0 ? visit.query("show")! : USUAL;
    const where = visit.url.searchParams.getAll("where").map((own) => own.trim()).filter(Boolean);
    return {
      title: t("Inventory"),
      about: t("What hosts last reported about themselves"),
      body: [
        <Filters submit={t("Show")}>
          <Input label={t("Traits to show")} name="show" value={show} />
          {[...where, ""].map((value, at) => (
            <Input
              label={at === 0 ? t("Only hosts with") : t("And with")}
              name="where"
              value={value}
              placeholder="os.family=debian"
            />
          ))}
        </Filters>,
        await attempt(() => results(visit, show, where)),
      ],
    };
  },
};

async function results(visit: Visit, show: string, where: string[]): Promise<Html> {
  const { envoys } = await visit.api.getInventory({ where, show: [show] });
  const page = paging(visit);
  const rows = pageOf(envoys, page);
  // A path to a map stands for every trait under it, and one that nobody has still gets a column.
  const found = [...new Set(rows.flatMap(({ traits }) => Object.keys(traits)))];
  const paths = [
    ...new Set(
      splitPaths(show).flatMap((asked) => {
        const under = found.filter((path) => path === asked || path.startsWith(`${asked}.`));
        return under.length > 0 ? under : [asked];
      }),
    ),
  ];
  const hidden = paths.splice(MOST_COLUMNS).length;
  return (
    <>
      {envoys.length > 1 && (
        <div class="cards">
          {paths.slice(0, MOST_TALLIES).map((path) => (
            <Tally {...{ path, envoys, where }} url={visit.url} />
          ))}
        </div>
      )}
      <Card
        title={plural(envoys.length, ["{n} host", "{n} hosts"])}
        aside={hidden > 0 && (
          <span class="muted">{t("Traits left out: {n}. Name a longer path.", { n: hidden })}</span>
        )}
        flush
      >
        <Table
          label={t("Inventory")}
          rows={rows}
          empty={
            <Empty
              icon={boxes}
              title={t("No host matches")}
              text={t("A value must be exactly as the host reports it.")}
            />
          }
          columns={[
            { head: t("Host"), cell: ({ hostname }) => <Host name={hostname} tab="traits" /> },
            ...paths.map((path) => ({
              head: path,
              cell: ({ traits }: InventoryEntry) =>
                Object.hasOwn(traits, path) ? valueText(traits[path], 80) : <None />,
            })),
          ]}
        />
        <Pager {...page} total={envoys.length} />
      </Card>
    </>
  );
}

/** A trait's commonest values. Each narrows the list to the hosts that have it. */
function Tally(
  { path, envoys, where, url }: {
    path: string;
    envoys: InventoryEntry[];
    where: string[];
    url: URL;
  },
): Html {
  const values = envoys.flatMap(({ traits }) => Object.hasOwn(traits, path) ? traits[path] : [])
    .filter((value) => typeof value !== "object").map(String);
  const counts = [...Map.groupBy(values, (value) => value)]
    .map(([value, all]) => ({ value, size: all.length })).sort((a, b) => b.size - a.size);
  return (
    <Card title={path}>
      {counts.slice(0, MOST_VALUES).map(({ value, size }) => (
        <div class="stack closest">
          <div class="row">
            <a
              class="name grow clip"
              href={withQuery(url, {
                where: [...new Set([...where, `${path}=${value.slice(0, 900)}`])],
                page: "",
              })}
            >
              {valueText(value, 80) || '""'}
            </a>
            <small>{number(size)}</small>
          </div>
          <Meter
            label={`${number(size)} / ${number(envoys.length)}`}
            parts={[{ tone: "info", size }]}
            total={envoys.length}
          />
        </div>
      ))}
      {counts.length > MOST_VALUES && (
        <small>{t("and {n} more", { n: counts.length - MOST_VALUES })}</small>
      )}
      {counts.length === 0 && <small>{t("No host reports it.")}</small>}
    </Card>
  );
}
