import cpu from "lucide-static/icons/cpu.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import {
  Card,
  type Child,
  Empty,
  Filters,
  Fold,
  hostPath,
  type Html,
  Input,
  number,
  type Pages,
  t,
  Time,
  valueText,
  withQuery,
} from "../../../console/mod.ts";
import { flatten } from "../../../../policy/trait_paths.ts";
import german from "./de.json" with { type: "json" };
import { inventoryPage } from "./inventory.tsx";
import { System } from "./system.tsx";

const MOST_ROWS = 200;
const OPEN_GROUPS = ["os", "kernel", "hardware"];

export const traitsPages: Pages = {
  german,
  pages: [inventoryPage],
  hostCards: [{
    needs: api.getTraits,
    order: 20,
    async show({ api, param }, { id }): Promise<Child> {
      const { traits } = await api.getTraits({ hostname: id });
      if (Object.keys(traits).length === 0) {
        return (
          <Card title={t("System")} flush>
            <NoTraits />
          </Card>
        );
      }
      return (
        <Card
          title={t("System")}
          aside={<a href={hostPath(param("host"), "traits")}>{t("All traits")}</a>}
        >
          <System traits={traits} />
        </Card>
      );
    },
  }],
  hostTabs: [{
    needs: api.getTraits,
    order: 20,
    slug: "traits",
    label: () => t("Traits"),
    async show({ api, query }, { id }): Promise<Child> {
      const { traits, collected_at } = await api.getTraits({ hostname: id });
      if (Object.keys(traits).length === 0) {
        return (
          <Card>
            <NoTraits />
          </Card>
        );
      }
      const text = query("trait")?.toLowerCase() ?? "";
      const groups = Object.keys(traits).map((name) => ({
        name,
        rows: Object.entries(flatten(traits, [name]))
          .filter(([path, value]) =>
            !text || `${path}=${valueText(value, Infinity)}`.toLowerCase().includes(text)
          ),
      })).filter(({ rows }) => rows.length > 0)
        .sort((a, b) =>
          Number(OPEN_GROUPS.includes(b.name)) - Number(OPEN_GROUPS.includes(a.name))
        );
      return (
        <>
          <Filters submit={t("Search")}>
            <Input
              label={t("Path or value")}
              name="trait"
              value={query("trait")}
              placeholder="openssl"
            />
          </Filters>
          <Card
            title={t("Traits")}
            aside={collected_at && (
              <span class="muted">
                {t("Last change:")} <Time at={collected_at} />
              </span>
            )}
            flush
          >
            {groups.map((group) => (
              <Group {...group} open={Boolean(text) || OPEN_GROUPS.includes(group.name)} />
            ))}
            {groups.length === 0 && <Empty title={t("No trait matches")} />}
          </Card>
        </>
      );
    },
  }],
};

function Group(
  { name, rows, open }: { name: string; rows: [string, unknown][]; open: boolean },
): Html {
  return (
    <Fold
      id={`trait-${name}`}
      open={open}
      summary={[<b>{name}</b>, <small>{number(rows.length)}</small>]}
    >
      <dl class="pairs mono">
        {rows.slice(0, MOST_ROWS).map(([path, value]) => (
          <div>
            <dt>
              <a href={withQuery("/inventory", { show: path })}>{path}</a>
            </dt>
            <dd>{valueText(value, 2000)}</dd>
          </div>
        ))}
      </dl>
      {rows.length > MOST_ROWS && (
        <small>{t("and {n} more, which a search finds", { n: rows.length - MOST_ROWS })}</small>
      )}
    </Fold>
  );
}

function NoTraits(): Html {
  return (
    <Empty
      icon={cpu}
      title={t("No traits yet")}
      text={t("The envoy reports them when it first connects.")}
    />
  );
}
