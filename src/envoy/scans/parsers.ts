/** Reads what scanners print. Output without a verdict is an error, and never a clean result. */
import { type ScanResults, URGENCIES } from "../../contract/security_traits.ts";
import { clip, compareText } from "../../lib/text.ts";

const MOST_LISTED = 50;
const MOST_CVES = 500;

/** From its report file. */
export function parseLynis(report: string): ScanResults["lynis"] {
  return {
    hardening_index: numberIn(report, /^hardening_index=(\d+)$/m),
    warnings: listed(report, /^warning\[\]=(.*?)\|(.*?)\|/gm),
    suggestions: report.match(/^suggestion\[\]=/gm)?.length ?? 0,
  };
}

/** From `--format summary`, which has a line for each vulnerability of each package. */
export function parseDebsecan(output: string): ScanResults["debsecan"] {
  const cves = new Map<string, ScanResults["debsecan"]["cves"][string]>();
  for (const line of output.split("\n").filter(Boolean)) {
    const [, id, name, notes = ""] = /^([A-Z]+-[\w-]+) (\S+)(?: \((.*)\))?$/.exec(line) ?? [];
    if (!id) throw new Error(`it printed "${clip(line, 100)}"`);
    const earlier = cves.get(id);
    cves.set(id, {
      packages: [...earlier?.packages ?? [], name!].slice(0, 3),
      urgency: URGENCIES.find((own) =>
        own === earlier?.urgency || notes.includes(`${own} urgency`)
      ) ?? "unrated",
      remote: earlier?.remote || notes.includes("remotely exploitable"),
      fixable: earlier?.fixable || /\bfixed\b/.test(notes),
    });
  }
  const all = [...cves].sort(([oneId, one], [otherId, other]) =>
    Number(other.urgency === "high") - Number(one.urgency === "high") ||
    Number(other.fixable) - Number(one.fixable) ||
    URGENCIES.indexOf(one.urgency) - URGENCIES.indexOf(other.urgency) ||
    compareText(otherId, oneId)
  );
  return {
    total: all.length,
    fixable: all.filter(([, { fixable }]) => fixable).length,
    cves: Object.fromEntries(all.slice(0, MOST_CVES)),
  };
}

export function parseClamav(output: string): ScanResults["clamav"] {
  // The last one, since a file's name can hold line breaks and anything else.
  const at = output.lastIndexOf("----------- SCAN SUMMARY");
  const summary = output.slice(at);
  if (numberIn(summary, /^Known viruses: (\d+)$/m) === 0) throw new Error("it has no signatures");
  const scanned = numberIn(summary, /^Scanned files: (\d+)$/m);
  if (scanned === 0) throw new Error("it scanned no file");
  return {
    scanned,
    infected: numberIn(summary, /^Infected files: (\d+)$/m),
    findings: listed(output.slice(0, at), /^(.*) FOUND$/gm),
  };
}

export function parseRkhunter(output: string): ScanResults["rkhunter"] {
  const summary = output.slice(output.lastIndexOf("System checks summary"));
  const names =
    /^ +Rootkit names *: (.+)$/m.exec(summary)?.[1]?.split(",").map((name) => name.trim()) ?? [];
  return {
    rootkits: names.length,
    names: names.slice(0, MOST_LISTED),
    suspicions: numberIn(summary, /^ +Possible rootkits: (\d+)$/m),
    warnings: listed(output, /^Warning: (.*?)(?: +\[ Warning \])?$/gm),
  };
}

export function parseAide(output: string): ScanResults["aide"] {
  const clean = /^AIDE found NO differences/m.test(output.split("\n\n")[0]!);
  const [added, removed, changed] = ["Added", "Removed", "Changed"].map((kind) =>
    clean ? 0 : numberIn(output, new RegExp(`^ +${kind} (?:entries|files):\\s+(\\d+)$`, "m"))
  ) as [number, number, number];
  const entries = output.split(/^Detailed information about changes|^The attributes of the/m)[0]!;
  const paths = listed(entries, /^[^:\n]+: (\/.*)$/gm);
  return {
    differences: added + removed + changed,
    added,
    removed,
    changed,
    paths: clean ? [] : paths,
  };
}

function numberIn(text: string, pattern: RegExp): number {
  const digits = pattern.exec(text)?.[1];
  if (digits === undefined) throw new Error("it gave no result");
  return Number(digits);
}

/** The groups of the first few matches. */
function listed(text: string, pattern: RegExp): string[] {
  return text.matchAll(pattern).take(MOST_LISTED).map(([, ...parts]) => clip(parts.join(" "), 300))
    .toArray();
}
