import route from "lucide-static/icons/route.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import type { MatchedTrace } from "../../../../contract/config_trace.ts";
import {
  attempt,
  Card,
  Chips,
  Empty,
  Facts,
  Filters,
  type Html,
  Input,
  number,
  type Page,
  t,
  Table,
  valueText,
  type Visit,
} from "../../../console/mod.ts";
import { configView } from "./frame.tsx";
import { crateHref, Crates } from "./marks.tsx";

export const tracePage: Page = {
  path: "/config/trace",
  needs: api.traceConfig,
  show: (visit) =>
    configView(visit, async () => {
      const hostname = visit.query("hostname");
      return [
        <Filters submit={t("Trace")}>
          <Input label={t("Hostname")} name="hostname" value={hostname} placeholder="web-01" />
        </Filters>,
        hostname
          ? await attempt(async () => <Trace trace={await traceOf(visit, hostname)} />)
          : (
            <Card>
              <Empty
                icon={route}
                title={t("Trace a hostname")}
                text={t("See what it would be given, and from where. It need not be enrolled.")}
              />
            </Card>
          ),
      ];
    }),
};

/** Nothing for a host that no block matches. */
export async function traceOf({ api }: Visit, hostname: string): Promise<MatchedTrace | undefined> {
  const trace = await api.traceConfig({ hostname });
  return "matched" in trace && trace.matched ? trace : undefined;
}

export function Unmatched(): Html {
  return (
    <Empty
      icon={route}
      title={t("No match block fits this hostname")}
      text={t("It is given nothing until a block under hosts/ matches it.")}
    />
  );
}

export function Trace({ trace }: { trace: MatchedTrace | undefined }): Html {
  if (!trace) {
    return (
      <Card>
        <Unmatched />
      </Card>
    );
  }
  const levels = [
    ...trace.inheritance.map(({ file, configcrates }) => ({ name: file, configcrates })),
    ...trace.role_expansion.map(({ role, configcrates }) => ({
      name: `role:${role}`,
      configcrates,
    })),
  ];
  return (
    <>
      <Card>
        <Facts
          across
          facts={[
            [t("Match"), <b>{trace.match_pattern}</b>],
            [t("Written at"), <code>{trace.match_at}</code>],
            [t("Environment"), trace.environment],
            [t("Roles"), trace.roles.length > 0 && <Chips names={trace.roles} />],
            [t("Usercrates"), trace.usercrates.length > 0 && <Chips names={trace.usercrates} />],
            [t("Excluded"), trace.excluded.length > 0 && <Crates names={trace.excluded} />],
            [t("Resources"), number(trace.resource_count)],
          ]}
        />
      </Card>
      <div class="columns">
        <Card title={t("Configcrates, in the order that they run")} flush>
          <Table
            label={t("Configcrates")}
            rows={trace.configcrates}
            empty={<Empty title={t("None")} />}
            columns={[
              {
                head: t("Configcrate"),
                cell: (name) => <a class="name" href={crateHref(name)}>{name}</a>,
              },
              {
                head: t("Comes from"),
                class: "fill mono",
                cell: (name) => trace.configcrate_sources[name],
              },
            ]}
          />
        </Card>
        <Card title={t("Inherited, and from roles")} flush>
          <Table
            label={t("Inherited, and from roles")}
            rows={levels}
            empty={<Empty title={t("None")} />}
            columns={[
              { head: t("Level"), class: "mono", cell: ({ name }) => name },
              {
                head: t("Configcrates"),
                class: "fill",
                cell: ({ configcrates }) => <Crates names={configcrates} />,
              },
            ]}
          />
        </Card>
      </div>
      <Card title={t("Variables")} flush>
        <Table
          label={t("Variables")}
          rows={trace.var_sources}
          empty={<Empty title={t("None")} />}
          columns={[
            { head: t("Name"), class: "mono", cell: ({ key }) => <b>{key}</b> },
            { head: t("Value"), class: "fill mono", cell: ({ value }) => valueText(value) },
            {
              head: t("Comes from"),
              cell: ({ source, configcrate }) =>
                configcrate ? t("Default of {crate}", { crate: configcrate }) : source,
            },
            { head: t("Written at"), class: "wide mono muted", cell: ({ at }) => at },
          ]}
        />
      </Card>
    </>
  );
}
