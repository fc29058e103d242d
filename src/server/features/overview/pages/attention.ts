import { api } from "../../../../contract/api.ts";
import type { Condition, FoundEnvoy } from "../../../../contract/overview.ts";
import { clip } from "../../../../lib/text.ts";
import {
  hostPath,
  type Item,
  type Parts,
  plural,
  sentence,
  t,
  type Tone,
  type Visit,
  withQuery,
} from "../../../console/mod.ts";

/** Up to this many hosts in one kind of trouble get a line each. More share one. */
const MOST_SINGLE = 3;

interface Trouble {
  filter: { status: "failed" | "degraded" | "offline" } | { condition: Condition };
  tone: Tone;
  together(n: number): string;
  alone?(envoy: FoundEnvoy, visit: Visit): Omit<Item, "tone"> | Promise<Omit<Item, "tone">>;
}

const TROUBLES: Trouble[] = [{
  filter: { status: "failed" },
  tone: "bad",
  together: (n) => t("{n} hosts have failed", { n }),
  alone: (envoy, visit) => failure(visit, envoy, t("{host} has failed", { host: envoy.hostname })),
}, {
  filter: { condition: "problem" },
  tone: "bad",
  together: (n) => t("{n} hosts report a problem", { n }),
  alone: ({ hostname: host, problems }) => ({
    title: t("{host} reports a problem", { host }),
    detail: sentence(problems[0] ?? ""),
    href: hostPath(host),
  }),
}, {
  filter: { status: "degraded" },
  tone: "warn",
  together: (n) => t("{n} hosts are degraded", { n }),
  alone: (envoy, visit) => failure(visit, envoy, t("{host} is degraded", { host: envoy.hostname })),
}, {
  filter: { condition: "drifting" },
  tone: "warn",
  together: (n) => plural(n, ["{n} host keeps drifting", "{n} hosts keep drifting"]),
}, {
  filter: { condition: "expiring" },
  tone: "warn",
  together: (n) =>
    plural(n, ["{n} certificate expires within 30 days", "{n} certificates expire within 30 days"]),
}, {
  filter: { status: "offline" },
  tone: "idle",
  together: (n) => plural(n, ["{n} host is offline", "{n} hosts are offline"]),
}, {
  filter: { condition: "paused" },
  tone: "info",
  together: (n) => plural(n, ["{n} host is paused", "{n} hosts are paused"]),
}, {
  filter: { condition: "maintenance" },
  tone: "info",
  together: (n) => plural(n, ["{n} host is in maintenance", "{n} hosts are in maintenance"]),
}];

export const fleetAttention: Parts["attention"][number] = {
  needs: api.searchEnvoys,
  async list(visit): Promise<Item[]> {
    const { counts, conditions } = await visit.api.fleetSummary();
    const items: Item[] = [];
    for (const { filter, tone, together, alone } of TROUBLES) {
      if (("status" in filter ? counts[filter.status] : conditions[filter.condition]) === 0) {
        continue;
      }
      const { envoys, total } = await visit.api.searchEnvoys({ ...filter, limit: 5 });
      if (alone && total <= MOST_SINGLE) {
        for (const envoy of envoys) items.push({ tone, ...await alone(envoy, visit) });
        continue;
      }
      const detail = envoys.map(({ hostname }) => hostname).join(", ") +
        (total > envoys.length ? ", …" : "");
      items.push({ tone, title: together(total), detail, href: withQuery("/envoys", filter) });
    }
    return items;
  },
};

async function failure(
  visit: Visit,
  { id, hostname }: FoundEnvoy,
  title: string,
): Promise<Omit<Item, "tone">> {
  const { runs } = await visit.api.listRuns({ id, limit: 1 });
  const first = runs[0]?.resources.find(({ action }) => action === "failed");
  const detail = first && clip(`${first.configcrate}/${first.name}: ${first.error ?? ""}`, 300);
  return { title, detail, href: hostPath(hostname, "runs") };
}
