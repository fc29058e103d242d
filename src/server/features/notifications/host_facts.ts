import type { Clock } from "../../../lib/clock.ts";
import { oneLine } from "../../../lib/text.ts";
import { scalarText, valueAt } from "../../../lib/values.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import { convergenceOf, type Registry } from "../envoys/mod.ts";
import { readGroups } from "../traits/mod.ts";
import type { HostFacts } from "./channels/channel.ts";

interface Deps {
  db: Reader;
  envoys: Registry;
  settings: Pick<Settings, "checkin">;
  clock: Clock;
}

/** A host as it is now, for a CMDB. */
export function describeHost({ db, envoys, settings, clock }: Deps, id: string): HostFacts {
  const envoy = envoys.require(id);
  const traits = readGroups(db, [id], ["os", "hardware"]).get(id);
  const trait = (...path: string[]): string | undefined =>
    oneLine(scalarText(valueAt(traits, path)) ?? "", 100) || undefined;
  return {
    hostname: envoy.hostname,
    ip: envoy.ip,
    status: envoy.revokedAt === null
      ? convergenceOf(envoy, { now: clock(), intervalMs: settings.checkin.interval })
      : "revoked",
    os: trait("os", "name"),
    osVersion: trait("os", "version"),
    cpuCount: Number(trait("hardware", "cpu_count")) || undefined,
    memoryBytes: Number(trait("hardware", "memory_total")) || undefined,
  };
}
