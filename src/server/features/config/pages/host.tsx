import { api } from "../../../../contract/api.ts";
import {
  Card,
  type Child,
  Chips,
  Facts,
  type HostPanel,
  hostPath,
  number,
  type Parts,
  t,
} from "../../../console/mod.ts";
import { Crates } from "./marks.tsx";
import { OrphansTable } from "./orphans.tsx";
import { Trace, traceOf, Unmatched } from "./trace.tsx";

export const configCard: HostPanel = {
  needs: api.traceConfig,
  order: 30,
  async show(visit, { hostname }): Promise<Child> {
    const trace = await traceOf(visit, hostname);
    if (!trace) {
      return (
        <Card title={t("Configuration")} flush>
          <Unmatched />
        </Card>
      );
    }
    return (
      <Card
        title={t("Configuration")}
        aside={<a href={hostPath(visit.param("host"), "configuration")}>{t("Whole trace")}</a>}
      >
        <Facts
          facts={[
            [t("Match"), <code>{trace.match_pattern}</code>],
            [t("Environment"), trace.environment],
            [t("Roles"), trace.roles.length > 0 && <Chips names={trace.roles} />],
            [t("Configcrates"), <Crates names={trace.configcrates} />],
            [t("Usercrates"), trace.usercrates.length > 0 && <Chips names={trace.usercrates} />],
            [t("Resources"), number(trace.resource_count)],
          ]}
        />
      </Card>
    );
  },
};

export const configTab: Parts["hostTabs"][number] = {
  needs: api.traceConfig,
  order: 30,
  slug: "configuration",
  label: () => t("Configuration"),
  async show(visit, { id, hostname }): Promise<Child> {
    const own = (await visit.api.listOrphans()).envoys.find(({ envoy_id }) => envoy_id === id);
    return [
      <Trace trace={await traceOf(visit, hostname)} />,
      own && own.orphans.length > 0 && (
        <Card title={t("Orphans")} flush>
          <OrphansTable rows={own.orphans} />
        </Card>
      ),
    ];
  },
};
