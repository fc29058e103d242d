import { paintStatus } from "../client/print_run.ts";
import type {
  BoltStatus,
  Freshness,
  ListedRun,
  Move,
  OwnedEnvoy,
  RosterRow,
  SpannerStatus,
} from "../contract/spanner.ts";
import {
  paint,
  print,
  printFacts,
  printTable,
  relativeTime,
  remark,
  type Span,
  warn,
} from "../lib/terminal.ts";
import { count } from "../lib/text.ts";

const COUNTS = {
  envoy_count: "Envoys",
  converged: "Converged",
  relapsed: "Relapsed",
  diverged: "Diverged",
  degraded: "Degraded",
  failed: "Failed",
  offline: "Offline",
  no_data: "No data",
} as const;
const NAMES = Object.keys(COUNTS) as (keyof typeof COUNTS)[];

interface Page {
  envoys: OwnedEnvoy[];
  hasMore: boolean;
  nextOffset: number;
}

/** The last page, with the envoys of all. */
export async function wholeList<Own extends Page>(
  ask: (page: { offset: number; limit: number }) => Promise<Own>,
): Promise<Own> {
  const envoys: OwnedEnvoy[] = [];
  for (let offset = 0;;) {
    const page = await ask({ offset, limit: 5000 });
    envoys.push(...page.envoys);
    if (!page.hasMore) return { ...page, envoys, offset: 0 };
    offset = page.nextOffset;
  }
}

export function printStatus(status: SpannerStatus): void {
  const { role, membership, spanner_id, bolt_id, bolts, totals, problems } = status;
  if (role === "standalone") return print("Role: standalone. No spanner is configured.");
  const places = {
    live: bolt_id,
    none: paint("yellow", 'none yet: run "muster spanner init", or "muster spanner bolt join"'),
    revoked: paint("red", "removed from the spanner"),
  };
  printFacts({ Role: role, Spanner: spanner_id, Bolt: places[membership] });
  if (bolts.length === 0) return;
  const cells = (own: SpannerStatus["totals"] | BoltStatus): string[] => [
    ...NAMES.map((name) => String(own[name])),
    `${own.compliance_percent}%`,
  ];
  print();
  printTable(
    ["BOLT", "HEARD", ...NAMES.map((name) => COUNTS[name].toUpperCase()), "COMPLIANCE", "PATTERNS"],
    [
      ...bolts.map((own) => [own.bolt_id, heard(own), ...cells(own), own.patterns.join(",")]),
      [paint("bold", "all"), "", ...cells(totals), ""],
    ],
  );
  warnIfStale(bolts);
  for (const problem of problems) warn(problem);
}

export function printBolt(bolt: BoltStatus): void {
  printFacts({
    Bolt: paint("bold", bolt.bolt_id),
    Address: bolt.address,
    Key: bolt.pubkey,
    Patterns: bolt.patterns.join(", "),
    Heard: heard(bolt),
    Latency: bolt.latency_ms ? `${bolt.latency_ms} ms` : "",
    "Last error": bolt.last_error && paint("red", bolt.last_error),
    Config: `version ${bolt.config_version}`,
    ...Object.fromEntries(NAMES.map((name) => [COUNTS[name], String(bolt[name])])),
    Compliance: `${bolt.compliance_percent}%`,
  });
}

export function printRoster({ roster }: { roster: RosterRow[] }): void {
  if (roster.length === 0) return remark("The roster is empty.");
  const nameOf = (key: string): string =>
    roster.find(({ pubkey }) => pubkey === key)?.bolt_id ?? "";
  printTable(
    ["BOLT", "STATUS", "HOSTNAME", "KEY", "ADMITTED", "BY", "PATTERNS"],
    roster.map((row) => [
      row.bolt_id,
      paint(row.status === "live" ? "green" : "dim", row.status),
      row.hostname,
      row.pubkey.slice(0, 12),
      relativeTime(row.admitted_at),
      row.admitted_by === row.pubkey ? "(founder)" : nameOf(row.admitted_by),
      row.patterns.join(","),
    ]),
  );
}

export function printEnvoys(envoys: OwnedEnvoy[], bolts: Freshness[]): void {
  if (envoys.length === 0) remark("No envoys.");
  else {
    printTable(
      ["HOSTNAME", "BOLT", "STATUS", "LAST SEEN", "ADDRESS", "TAGS", "NOTES"],
      envoys.map((envoy) => [
        envoy.hostname,
        envoy.bolt_id,
        paintStatus(envoy.status),
        envoy.connected && !envoy.stale ? "connected" : relativeTime(envoy.lastSeen),
        envoy.ipAddress,
        envoy.tags.join(","),
        paint("yellow", envoy.moving ? "moving" : envoy.stale ? "stale" : ""),
      ]),
    );
  }
  warnIfStale(bolts);
}

export function printRuns({ runs, ...bolt }: Freshness & { runs: ListedRun[] }): void {
  if (runs.length === 0) remark("No runs.");
  else {
    printTable(
      ["HOSTNAME", "WHEN", "STATUS", "TRIGGER", "CHANGED", "FAILED"],
      runs.map((run) => [
        run.hostname,
        relativeTime(run.received_at),
        paintStatus(run.status),
        run.trigger,
        String(run.changed),
        String(run.failed),
      ]),
    );
  }
  warnIfStale([bolt]);
}

export function printMoves(moves: Move[]): void {
  const colours = { moved: "green", pending: "yellow", refused: "red" } as const;
  printTable(
    undefined,
    moves.map(({ hostname, status, to_bolt_id, connected, reason }) => [
      paint(colours[status], status),
      hostname,
      `to ${to_bolt_id}`,
      reason || (connected ? "" : "it is away, and follows when it comes back"),
    ]),
  );
  const moved = moves.filter(({ status }) => status === "moved").length;
  if (moves.length !== 1) print(`Moved ${moved} of ${count(moves.length, "envoy")}.`);
}

function heard({ self, stale, as_of }: BoltStatus): Span {
  if (self) return "this bolt";
  return stale ? paint("red", `stale, ${relativeTime(as_of)}`) : relativeTime(as_of);
}

function warnIfStale(bolts: Freshness[]): void {
  for (const { bolt_id, as_of, last_error } of bolts.filter(({ stale }) => stale)) {
    const since = as_of ? `was last heard ${relativeTime(as_of)}` : "has never been heard";
    warn(`${bolt_id} is stale, and ${since}: ${last_error}`);
  }
}
