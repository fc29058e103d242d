/** From what is known of a host to its score. `docs/risk.md` has the same table. */
import {
  RISK_LEVELS,
  type RiskFactor,
  type RiskPosture,
  type RiskScore,
} from "../../../contract/risk.ts";
import { DAY } from "../../../lib/duration.ts";
import { clip, count, listSome } from "../../../lib/text.ts";
import type { Envoy } from "../envoys/mod.ts";
import type { Cve, Exposure } from "./exposure.ts";

/** A CVE's CVSS base score, if the NVD has given one. */
export type CvssOf = (id: string) => number | undefined;

export interface Knowledge {
  exposure: Exposure;
  lastRun: Pick<NonNullable<Envoy["lastRun"]>, "status" | "drift"> | null;
  offline: boolean;
  cvssOf: CvssOf;
  now: number;
}

const MOST = 100;
const POINTS_PER_LEVEL = 25;

/** Debian has no rating above high, so without a CVSS score that and a remote attack make one. */
export function severityOf(
  { id, urgency, remote }: Cve,
  cvssOf: CvssOf,
): "critical" | "high" | "lower" {
  const cvss = cvssOf(id);
  if (cvss !== undefined) return cvss >= 9 ? "critical" : cvss >= 7 ? "high" : "lower";
  return urgency !== "high" ? "lower" : remote ? "critical" : "high";
}

export function scoreOf(known: Knowledge): Omit<RiskScore, "envoy_id" | "hostname"> {
  const {
    lynis,
    debsecan,
    clamav,
    rkhunter,
    aide,
    updates,
    ssh,
    firewall,
    superusers,
    certificates,
  } = known.exposure;
  const scans = { lynis, debsecan, clamav, rkhunter, aide };
  const sources = Object.entries({
    convergence: known.lastRun ?? undefined,
    ...scans,
    updates,
    ssh,
    firewall,
    users: superusers,
    certificates,
  });
  const unmeasured = sources.filter(([, value]) => value === undefined).map(([name]) => name);
  if (unmeasured.length === sources.length) {
    return { score: null, level: "unscored", factors: [], unmeasured };
  }
  const factors = [...scanFactors(known), ...stateFactors(known)]
    .filter(([, points]) => points > 0)
    .map(([name, points, detail]): RiskFactor => ({ name, points, detail: clip(detail, 500) }))
    .sort((a, b) => b.points - a.points);
  const sum = factors.reduce((total, { points }) => total + points, 0);
  if (sum > MOST) {
    factors.push({ name: "ceiling", points: MOST - sum, detail: `a score is at most ${MOST}` });
  }
  const score = Math.min(sum, MOST);
  const level = RISK_LEVELS[Math.floor(score / POINTS_PER_LEVEL)] ?? "critical";
  return { score, level, factors, unmeasured };
}

type Factor = [name: string, points: number, detail: string];

function* scanFactors({ exposure, cvssOf }: Knowledge): Generator<Factor> {
  const { rkhunter, clamav, aide, debsecan, lynis, failedScans } = exposure;
  if (rkhunter?.rootkits) yield ["rootkit", 75, `rkhunter found ${listSome(rkhunter.names)}`];
  if (clamav?.infected) {
    yield [
      "malware",
      50,
      `ClamAV found ${count(clamav.infected, "infected file")}: ${listSome(clamav.findings, 2)}`,
    ];
  }
  if (aide?.differences) {
    yield [
      "file_integrity",
      15,
      `AIDE found ${count(aide.differences, "difference")}: ${listSome(aide.paths, 3)}`,
    ];
  }
  if (debsecan) {
    const { critical = [], high = [] } = Object.groupBy(
      debsecan.cves,
      (cve) => severityOf(cve, cvssOf),
    );
    const named = (cves: Cve[], kind: string): string =>
      `${count(cves.length, `${kind} CVE`)}: ${listSome(cves.map(({ id }) => id), 3)}`;
    const others = debsecan.fixable -
      [...critical, ...high].filter(({ fixable }) => fixable).length;
    yield ["critical_cves", Math.min(50, 25 * critical.length), named(critical, "critical")];
    yield ["high_cves", Math.min(20, 4 * high.length), named(high, "high")];
    yield [
      "fixable_cves",
      Math.min(10, Math.ceil(others / 5)),
      `${count(others, "other CVE")} with a fix`,
    ];
  }
  if (lynis) {
    const index = lynis.hardening_index;
    yield [
      "hardening",
      Math.min(20, Math.ceil((80 - index) / 2)),
      `Lynis's hardening index is ${index}`,
    ];
  }
  if (failedScans.length > 0) {
    yield ["failed_scans", 5, `the last scan failed or is overdue: ${failedScans.join(", ")}`];
  }
}

function* stateFactors({ exposure, lastRun, offline, now }: Knowledge): Generator<Factor> {
  const { updates = 0, rebootRequired, ssh, firewall, superusers = [], certificates = [] } =
    exposure;
  if (lastRun?.status === "failed") yield ["convergence", 25, "its last run could apply nothing"];
  if (lastRun?.status === "degraded") yield ["convergence", 15, "resources failed in its last run"];
  if (lastRun?.drift === "diverged") {
    yield ["drift", 10, "a resource drifted in three or more runs in a row"];
  }
  if (lastRun?.drift === "relapsed") yield ["drift", 5, "a resource drifted in two runs in a row"];
  if (offline) yield ["offline", 10, "it is offline, so all else is as it last reported"];
  yield [
    "updates",
    Math.min(10, Math.ceil(updates / 5)),
    `${count(updates, "package update")} waiting`,
  ];
  if (rebootRequired) yield ["reboot", 5, "it needs a reboot"];
  if (ssh?.rootLogin) yield ["ssh_root_login", 10, "SSH lets root sign in with a password"];
  if (ssh?.passwords) yield ["ssh_passwords", 5, "SSH accepts passwords"];
  if (firewall === false) yield ["firewall", 10, "it has no firewall rules"];
  if (superusers.length > 0) yield ["superusers", 15, `uid 0 is also ${listSome(superusers)}`];
  const ending = certificates.filter(({ expiresAt }) => expiresAt < now + 14 * DAY).map((
    { path },
  ) => path);
  if (ending.length > 0) {
    yield ["certificates", 5, `expired, or expiring in 14 days: ${listSome(ending, 3)}`];
  }
}

/** Unscored hosts count in the total alone. */
export function postureOf(hosts: readonly RiskScore[]): RiskPosture {
  const distribution = { low: 0, medium: 0, high: 0, critical: 0 };
  let [scored, sum, most] = [0, 0, 0];
  for (const { score, level } of hosts) {
    if (score === null || level === "unscored") continue;
    distribution[level]++;
    [scored, sum, most] = [scored + 1, sum + score, Math.max(most, score)];
  }
  return {
    total_envoys: hosts.length,
    scored_envoys: scored,
    avg_score: scored > 0 ? Math.round(10 * sum / scored) / 10 : null,
    max_score: scored > 0 ? most : null,
    distribution,
  };
}
