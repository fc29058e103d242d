import { api } from "../../../contract/api.ts";
import type { Convergence } from "../../../contract/envoys.ts";
import type { ENVOY_ORDERS } from "../../../contract/overview.ts";
import { globMatcher, hasWildcard } from "../../../lib/glob.ts";
import { clip } from "../../../lib/text.ts";
import { scalarText, valueAt } from "../../../lib/values.ts";
import type { Reader } from "../../platform/database/connection.ts";
import { handle, type Handler } from "../../platform/http/handler.ts";
import { convergenceOf, type Envoy, type Moment, type Registry, viewOf } from "../envoys/mod.ts";
import { readGroups, selectEnvoys } from "../traits/mod.ts";
import { countStatuses, HOLDS } from "./census.ts";

const WORST_FIRST: Convergence[] = ["failed", "degraded", "offline", "no data", "converged"];

/** The lowest comes first, and equals stay in hostname order. */
const RANKS: Record<
  typeof ENVOY_ORDERS[number],
  (host: { envoy: Envoy; status: Convergence }) => number
> = {
  hostname: () => 0,
  status: ({ status }) => WORST_FIRST.indexOf(status),
  // Connected envoys count as equal, or every check-in would shuffle them.
  seen: ({ envoy }) => envoy.connected ? Number.MAX_SAFE_INTEGER : envoy.lastSeen ?? 0,
  run: ({ envoy }) => -(envoy.lastRunAt ?? 0),
  enrolled: ({ envoy }) => -envoy.enrolledAt,
};

export function searchRoute(db: Reader, envoys: Registry, moment: () => Moment): Handler {
  return handle(api.searchEnvoys, async ({ query }) => {
    const { q, status, condition, tag, where, sort, limit, offset } = query;
    const [at, named] = [moment(), matcher(q ?? "")];
    const candidates = (condition === "revoked" ? envoys.all() : envoys.active()).filter((envoy) =>
      (!condition || HOLDS[condition](envoy, at.now)) &&
      tag.every((name) => envoy.tags.includes(name)) && named(envoy)
    );
    const hosts = (await selectEnvoys(db, candidates, where))
      .map((envoy) => ({ envoy, status: convergenceOf(envoy, at) }));
    const found = hosts.filter((host) => !status || host.status === status)
      .sort((a, b) => RANKS[sort](a) - RANKS[sort](b));
    const page = found.slice(offset, offset + limit).map(({ envoy }) => envoy);
    const traits = readGroups(db, page.map(({ id }) => id), ["os"]);
    return {
      envoys: page.map((envoy) => ({
        ...viewOf(envoy, at),
        os: systemIn(traits.get(envoy.id)),
      })),
      total: found.length,
      counts: countStatuses(hosts),
    };
  });
}

/** `Ubuntu 24.04` */
function systemIn(traits: unknown): string {
  const words = ["name", "version"].map((key) => scalarText(valueAt(traits, ["os", key])) ?? "");
  return clip(words.join(" ").trim(), 100);
}

function matcher(typed: string): (envoy: Envoy) => boolean {
  const text = typed.trim().toLowerCase();
  if (hasWildcard(text) && /^[\w.*?[\]{},!^-]+$/.test(text)) {
    const matches = globMatcher(text);
    return ({ hostname }) => matches(hostname);
  }
  return ({ hostname, ip, tags }) =>
    hostname.includes(text) || ip.startsWith(text) ||
    tags.some((tag) => tag.toLowerCase().includes(text));
}
