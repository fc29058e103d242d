import { paintStatus, printRun, tally } from "../client/print_run.ts";
import type { EnvoyView } from "../contract/envoys.ts";
import type { RunReport } from "../contract/runs.ts";
import { paint, print, printFacts, printTable, relativeTime, remark } from "../lib/terminal.ts";

export function printEnvoys(envoys: readonly EnvoyView[]): void {
  if (envoys.length === 0) {
    return remark('No envoys yet. "muster enroll-token create" gives the line that enrols one.');
  }
  printTable(
    ["HOSTNAME", "STATUS", "LAST SEEN", "ADDRESS", "VERSION", "TAGS", "NOTES"],
    envoys.map((envoy) => [
      envoy.hostname,
      envoy.revoked ? paint("dim", "revoked") : paintStatus(envoy.status),
      envoy.connected ? "connected" : relativeTime(envoy.lastSeen),
      envoy.ipAddress,
      envoy.agentVersion,
      envoy.tags.join(","),
      paint("yellow", notesOn(envoy).join("; ")),
    ]),
  );
}

function notesOn({ maintenanceUntil, pausedUntil, drift, problems }: EnvoyView): string[] {
  return [
    ...maintenanceUntil ? [`maintenance ends ${relativeTime(maintenanceUntil)}`] : [],
    ...pausedUntil ? [`pause ends ${relativeTime(pausedUntil)}`] : [],
    ...drift === "none" ? [] : [`drift: ${drift}`],
    ...problems,
  ];
}

export function printEnvoy(envoy: EnvoyView, latest: RunReport | undefined): void {
  printFacts({
    Hostname: paint("bold", envoy.hostname),
    ID: envoy.id,
    Status: envoy.revoked ? paint("red", "revoked") : paintStatus(envoy.status),
    Drift: envoy.drift === "none" ? undefined : envoy.drift,
    "Last seen": envoy.connected ? "connected" : relativeTime(envoy.lastSeen),
    "Last run": relativeTime(envoy.lastRunAt),
    Address: envoy.ipAddress,
    Version: envoy.agentVersion,
    Tags: envoy.tags.join(", "),
    Maintenance: envoy.maintenanceUntil && `until ${envoy.maintenanceUntil}`,
    Paused: envoy.pausedUntil && `until ${envoy.pausedUntil}: ${envoy.pauseReason}`,
    Enrolled: envoy.enrolledAt,
    Certificate: `until ${envoy.certificateExpiresAt}`,
  });
  for (const problem of envoy.problems) print(paint("red", "problem: "), problem);
  if (latest) printStoredRun(latest);
}

export function printRuns(runs: readonly RunReport[], { verbose }: { verbose?: boolean }): void {
  if (runs.length === 0) return remark("It has reported no run yet.");
  if (verbose) return runs.forEach(printStoredRun);
  printTable(
    ["FINISHED", "TRIGGER", "STATUS", "RESOURCES"],
    runs.map((run) => [run.finished_at, run.trigger, paintStatus(run.status), tally(run)]),
  );
}

function printStoredRun(run: RunReport): void {
  print(paint("dim", `\nRun of ${run.finished_at} (${run.trigger})`));
  printRun(run);
}
