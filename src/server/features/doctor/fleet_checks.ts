import { formatDuration } from "../../../lib/duration.ts";
import type { Clock } from "../../../lib/clock.ts";
import { count, listSome } from "../../../lib/text.ts";
import { type Check, type Finding, pass, warn } from "../../platform/checks.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import { convergenceOf, type Envoy, type Registry } from "../envoys/mod.ts";
import type { Link } from "../link/mod.ts";

export interface FleetDeps {
  envoys: Registry;
  link: Link;
  settings: Pick<Settings, "checkin" | "tuning">;
  clock: Clock;
}

export function fleetChecks(deps: FleetDeps): Check[] {
  return [
    { name: "stale_envoys", scope: "fleet", run: () => judgeStaleness(deps) },
    { name: "clocks", scope: "fleet", run: () => judgeClocks(deps) },
    { name: "own_host", scope: "server", run: () => judgeOwnHost(deps.envoys.active()) },
  ];
}

function judgeStaleness({ envoys, settings, clock }: FleetDeps): Finding {
  const moment = { now: clock(), intervalMs: settings.checkin.interval };
  const fleet = envoys.active();
  const stale = fleet.filter((envoy) => convergenceOf(envoy, moment) === "offline");
  if (stale.length === 0) return pass(`${count(fleet.length, "envoy")}, and none is offline`);
  return warn(
    `offline, of ${count(fleet.length, "envoy")}: ${namesOf(stale)}`,
    'Run "muster-envoy status" on such a host, or "muster envoys revoke" for one that is gone.',
  );
}

/** Those that are refused for their clock, and those that are halfway there. */
function judgeClocks({ envoys, link, settings }: FleetDeps): Finding {
  const windowMs = settings.tuning.signature_window;
  const wrong = envoys.active().flatMap(({ id, hostname, refusedOffsetMs }) => {
    const session = link.sessionOf(id);
    const offset = session?.clockOffsetMs ?? refusedOffsetMs;
    if (Math.abs(offset) <= windowMs / 2) return [];
    const how = `${formatDuration(Math.abs(offset))} ${offset > 0 ? "ahead" : "behind"}`;
    return [`${hostname} (${how}${session ? "" : ", and refused"})`];
  });
  if (wrong.length === 0) return pass("no host's clock is far from the server's");
  return warn(
    `the clock is wrong on ${listSome(wrong)}`,
    `Set it there, or on the server if all differ alike. The limit is ${formatDuration(windowMs)}.`,
  );
}

function judgeOwnHost(fleet: Envoy[]): Finding {
  const own = new Set(Deno.networkInterfaces().map(({ address }) => address));
  const here = fleet.filter(({ ip }) => own.has(ip) || ip.startsWith("127."));
  if (here.length === 0) return pass("no envoy runs on the server's host");
  return warn(
    `the server's own host is an envoy (${namesOf(here)}), so whoever may publish or run a task ` +
      "can read the fleet's keys",
    "Revoke it, unless all your operators may be admins.",
  );
}

function namesOf(envoys: Envoy[]): string {
  return listSome(envoys.map(({ hostname }) => hostname));
}
