import type { Convergence } from "../../../contract/envoys.ts";
import type { CmdbRecord } from "../../../contract/exports.ts";
import { timestamp, timestampOrNull } from "../../../lib/clock.ts";
import { SECOND } from "../../../lib/duration.ts";
import { scalarText } from "../../../lib/values.ts";
import { traitAt } from "../../../policy/trait_paths.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Envoy } from "../envoys/mod.ts";
import { readGroups } from "../traits/mod.ts";

const GROUPS = ["os", "kernel", "hardware", "uptime"];

/** What a host has not reported is empty, or 0. */
export function cmdbRecord(
  db: Reader,
  { envoy, status, environment }: { envoy: Envoy; status: Convergence; environment: string },
): CmdbRecord {
  const traits = readGroups(db, [envoy.id], GROUPS).get(envoy.id);
  const text = (path: string): string => scalarText(traitAt(traits, path)) ?? "";
  const whole = (value: number): number =>
    Number.isFinite(value) ? Math.max(0, Math.floor(value)) : 0;
  return {
    hostname: envoy.hostname,
    ip: envoy.ip,
    envoy_id: envoy.id,
    os: text("os.family"),
    os_version: text("os.version"),
    architecture: text("os.architecture"),
    kernel: text("kernel.release"),
    cpu_count: whole(Number(text("hardware.cpu_count"))),
    memory_total: whole(Number(text("hardware.memory_total"))),
    compliance_status: status === "converged" ? "compliant" : status,
    last_seen: timestampOrNull(envoy.lastSeen),
    environment,
    enrolled_at: timestamp(envoy.enrolledAt),
    uptime: whole(((envoy.lastSeen ?? 0) - Date.parse(text("uptime.booted_at"))) / SECOND),
  };
}
