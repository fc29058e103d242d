import { count, listSome } from "../../../lib/text.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Events, Notice } from "../../platform/events.ts";
import type { Exposure } from "./exposure.ts";
import { type CvssOf, severityOf } from "./score.ts";
import { findWatch, saveWatch } from "./store.ts";

/** From the highest index since the last such event, so that a slow decline is told too. */
const SIGNIFICANT_DROP = 10;

interface Host {
  envoy: NonNullable<Notice["envoy"]>;
  exposure: Exposure;
  cvssOf: CvssOf;
}

/** Tells what a host's scanners have newly found. Calling it again tells nothing twice. */
export function raiseAlarms(tx: Tx, events: Events, { envoy, exposure, cvssOf }: Host): void {
  const { rkhunter, clamav, aide, debsecan, lynis } = exposure;
  const { id: key, hostname } = envoy;
  // Only a clean scan ends one. An intruder could as well remove the scanner.
  const condition = (
    type: Notice["type"],
    found: number,
    noun: string,
    findings: string[],
  ): void => {
    if (found === 0) {
      return events.clear(tx, { type, key, summary: `${hostname} no longer has any ${noun}` });
    }
    const summary = `${hostname} has ${count(found, noun)}: ${listSome(findings, 3)}`;
    events.raise(tx, { type, key, envoy, summary, details: { count: found, findings } });
  };
  if (rkhunter) condition("security.rootkit", rkhunter.rootkits, "rootkit", rkhunter.names);
  if (clamav) condition("security.malware", clamav.infected, "infected file", clamav.findings);
  if (aide) condition("security.integrity", aide.differences, "altered file", aide.paths);
  if (!debsecan && !lynis) return;

  const watch = findWatch(tx, key);
  if (debsecan) {
    const critical = debsecan.cves.filter((cve) => severityOf(cve, cvssOf) === "critical").map((
      { id },
    ) => id);
    const cves = critical.filter((id) => !watch.criticalCves.includes(id));
    const summary = `${hostname} has ${count(cves.length, "new critical CVE")}: ${
      listSome(cves, 3)
    }`;
    if (cves.length > 0) {
      events.emit(tx, { type: "security.cve_critical", envoy, summary, details: { cves } });
    }
    watch.criticalCves = critical;
  }
  if (lynis) {
    const [now, before] = [lynis.hardening_index, watch.hardeningIndex ?? 0];
    const dropped = before - now >= SIGNIFICANT_DROP;
    const summary = `the hardening index of ${hostname} fell from ${before} to ${now}`;
    if (dropped) {
      events.emit(tx, {
        type: "security.hardening_drop",
        envoy,
        summary,
        details: { before, now },
      });
    }
    watch.hardeningIndex = dropped ? now : Math.max(before, now);
  }
  saveWatch(tx, key, watch);
}
