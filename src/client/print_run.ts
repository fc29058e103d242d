/** How a run reads on a terminal, for the CLI and the envoy alike. */
import type { Convergence } from "../contract/envoys.ts";
import type { ResourceResult, RunReport } from "../contract/runs.ts";
import { formatProblem, type Problem } from "../lib/problems.ts";
import { type Colour, paint, print, type Span, warn } from "../lib/terminal.ts";

const ACTION_COLOURS: Record<ResourceResult["action"], Colour> = {
  created: "green",
  updated: "yellow",
  removed: "yellow",
  noop: "dim",
  skipped: "dim",
  failed: "red",
};

const STATUS_COLOURS: Record<Convergence, Colour> = {
  converged: "green",
  degraded: "yellow",
  failed: "red",
  "no data": "dim",
  offline: "red",
};

export function paintStatus(status: Convergence): Span {
  return paint(STATUS_COLOURS[status], status);
}

/** Prints each resource that has something to say, and then the totals. */
export function printRun(report: RunReport, { dryRun = false } = {}): void {
  for (const { configcrate, name, action, summary, error, diff, output } of report.resources) {
    const detail = error ?? summary;
    if (action === "noop" && !detail) continue;
    const label = paint(ACTION_COLOURS[action], action.padEnd(8));
    print(label, " ", paint("bold", `${configcrate}/${name}`), detail ? `  ${detail}` : "");
    if (diff) printDiff(diff, "    ");
    for (const line of output?.split("\n") ?? []) print(paint("dim", "    | "), line);
  }
  if (dryRun) print(`Dry run, nothing was changed: ${tally(report, "would change")}`);
  else print(paintStatus(report.status), `: ${tally(report)}`);
}

/** `2 changed, 1 failed, 7 unchanged` */
export function tally({ resources }: RunReport, changedWord = "changed"): string {
  const number = (action: string): number =>
    resources.filter((own) => own.action === action).length;
  const trouble = ["failed", "skipped"].filter(number).map((action) =>
    `${number(action)} ${action}`
  );
  const changed = resources.filter((own) => own.changed).length;
  return [`${changed} ${changedWord}`, ...trouble, `${number("noop")} unchanged`].join(", ");
}

/** Prints a diff, without the two header lines of a unified one. */
export function printDiff(diff: string, indent: string): void {
  const colours: Record<string, Colour> = { "+": "green", "-": "red", "@": "cyan" };
  for (const line of diff.replace(/^--- .*\n\+\+\+ .*\n/, "").replace(/\n$/, "").split("\n")) {
    print(indent, paint(colours[line.charAt(0)], line));
  }
}

export function printWarnings(warnings: readonly Problem[]): void {
  for (const warning of warnings) warn(formatProblem(warning));
}
