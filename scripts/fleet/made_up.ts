/** A large fleet with a past, written straight into a server's database. No envoy runs for it. */
import { DatabaseSync } from "node:sqlite";
import type { RunReport } from "../../src/contract/runs.ts";
import { groupHash, type Traits } from "../../src/contract/traits.ts";
import { timestamp } from "../../src/lib/clock.ts";
import { DAY, HOUR, MINUTE } from "../../src/lib/duration.ts";
import type { LocalServer } from "./server.ts";

/** With these, made-up hosts count as online for hours although they never check in. */
export const PATIENT_SETTINGS = { checkin: { interval: "2h" } };

const KINDS = ["web", "web", "web", "api", "api", "worker", "db", "cache"];
const SITES = ["fra", "iad", "sin"];
const SYSTEMS = [
  ["debian", "debian", "Debian GNU/Linux", "12", "6.1.0-28-amd64"],
  ["debian", "debian", "Debian GNU/Linux", "12", "6.1.0-31-amd64"],
  ["debian", "ubuntu", "Ubuntu", "24.04", "6.8.0-51-generic"],
  ["debian", "debian", "Debian GNU/Linux", "12", "6.1.0-31-amd64"],
  ["redhat", "rocky", "Rocky Linux", "9.5", "5.14.0-503.el9"],
] as const;

/** Leaves a month of history too. */
export async function makeUpFleet(server: LocalServer, size: number): Promise<void> {
  await server.stop();
  const db = new DatabaseSync(server.path("muster.db"));
  const insert = (table: string, row: Record<string, string | number>): void => {
    const marks = Object.keys(row).map(() => "?");
    db.prepare(`INSERT OR REPLACE INTO ${table} (${Object.keys(row)}) VALUES (${marks})`).run(
      ...Object.values(row),
    );
  };
  const now = Date.now();
  const counts = { converged: 0, degraded: 0, failed: 0, offline: 0 };
  db.exec("BEGIN");
  for (let at = 0; at < size; at++) {
    const [id, site] = [crypto.randomUUID(), SITES[at % SITES.length]!];
    const status = at % 311 === 40 ? "failed" : at % 149 === 77 ? "degraded" : "converged";
    const offline = at % 24 === 5 && at % 500 < 130;
    counts[offline ? "offline" : status]++;
    const ranAt = now - (size - at) * 7 * MINUTE;
    const run = runOf(status, ranAt);
    insert("envoys", {
      id,
      hostname: `${KINDS[at % KINDS.length]}-${String(at + 1).padStart(3, "0")}.${site}`,
      public_key: id,
      certificate: "",
      certificate_expires_at: now + 300 * DAY,
      enrolled_at: now - 65 * DAY,
      last_seen: offline ? now - 9 * HOUR : now,
      last_run_at: offline ? now - 9 * HOUR : now,
      state: JSON.stringify({
        ip: `10.${at % SITES.length}.${at >> 8}.${at & 255}`,
        agentVersion: "0.1.0",
        tags: [site, at % 7 === 0 ? "staging" : "production", ...at % 20 === 0 ? ["canary"] : []],
        maintenanceUntil: at % 250 === 6 ? now + 3 * HOUR : null,
        lastRun: { status, drift: "none", policyHash: "" },
      }),
    });
    const report = JSON.stringify(run);
    insert("runs", {
      id: run.id,
      envoy_id: id,
      received_at: ranAt,
      finished_at: run.finished_at,
      status,
      report,
    });
    for (const [name, value] of Object.entries(traitsOf(at, now))) {
      const json = JSON.stringify(value);
      insert("trait_groups", { envoy_id: id, name, hash: groupHash(json), json });
    }
  }
  for (let ago = 0; ago < 30 * DAY; ago += MINUTE) {
    const bump = (hours: number, width: number): number =>
      Math.exp(-(((ago / HOUR % 41 - hours) / width) ** 2));
    const more = Math.round(size * (0.045 * bump(15, 0.7) + 0.016 * bump(6, 0.4)));
    const { converged, degraded } = counts;
    insert("fleet_samples", {
      at: now - ago,
      total: size,
      ...counts,
      converged: converged - more,
      degraded: degraded + more,
      no_data: 0,
      changed: 0,
      diverged: 0,
    });
  }
  db.exec("COMMIT");
  db.close();
  await server.start();
}

function traitsOf(at: number, now: number): Traits {
  const [family, id, name, version, release] = SYSTEMS[at % SYSTEMS.length]!;
  const cpu_count = [4, 4, 8, 16, 4, 8, 32][at % 7]!;
  return {
    os: { platform: "linux", family, id, name, version, architecture: "amd64" },
    kernel: { name: "Linux", release },
    hardware: { cpu_count, cpu_model: "AMD EPYC 7543", memory_total: cpu_count * 2 ** 32 },
    virtualization: { kind: cpu_count > 16 ? "physical" : "vm" },
    uptime: { booted_at: timestamp(now - (at % 40 + 1) * DAY) },
  };
}

function runOf(status: RunReport["status"], at: number): RunReport {
  const common = { configcrate: "site", changed: false, duration_ms: 3 };
  const error = "nginx: [emerg] bind() to 0.0.0.0:8080 failed (98: Address already in use)";
  return {
    id: crypto.randomUUID(),
    policy_hash: "",
    trigger: "policy",
    status,
    drift: "none",
    started_at: timestamp(at - 180),
    finished_at: timestamp(at),
    resources: [
      { ...common, name: "release", type: "directory", action: "noop" },
      {
        ...common,
        name: "config",
        type: "file",
        action: "updated",
        changed: true,
        summary: "content",
      },
      {
        ...common,
        name: "reload",
        type: "exec",
        ...status === "converged" ? { action: "noop" } : { action: "failed", error },
      },
    ],
  };
}
