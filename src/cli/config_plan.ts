/** How a plan reads on a terminal. */
import { printDiff, printWarnings } from "../client/print_run.ts";
import type { PlannedChange, PlanOutcome } from "../contract/config_plan.ts";
import { type Colour, paint, print } from "../lib/terminal.ts";
import { count, listSome } from "../lib/text.ts";
import { printChangedFiles } from "./config_views.ts";

const WORDS: Record<PlannedChange["action"], [string, Colour]> = {
  created: ["create", "green"],
  updated: ["update", "yellow"],
  removed: ["remove", "yellow"],
  failed: ["fail", "red"],
  skipped: ["skip", "dim"],
  unknown: ["unknown", "cyan"],
};
const MOST_NAMED = 20;

export function printPlan(plan: PlanOutcome): void {
  printWarnings(plan.warnings);
  printChangedFiles(plan);
  for (const { hostnames, changes, orphans, held } of plan.groups) {
    print();
    const amount = hostnames.length > 1 ? `  (${count(hostnames.length, "host")})` : "";
    print(paint("bold", listSome(hostnames, MOST_NAMED)), paint("dim", amount));
    if (held) print(paint("yellow", `  Not yet: it is ${held}`));
    if (changes.length + orphans.length === 0) print(paint("dim", "  Nothing would change."));
    for (const { resource, action, summary, diff } of changes) {
      const [word, colour] = WORDS[action];
      print("  ", paint(colour, word.padEnd(8)), paint("bold", resource), `  ${summary}`);
      if (diff) printDiff(diff, "      ");
    }
    for (const { resource, subject } of orphans) {
      print(
        "  ",
        paint("dim", "orphan  "),
        paint("bold", resource),
        `  ${subject} stays, unmanaged`,
      );
    }
  }
  print();
  for (const [reason, hosts] of Map.groupBy(plan.unanswered, ({ reason }) => reason)) {
    const names = listSome(hosts.map(({ hostname }) => hostname), MOST_NAMED);
    print(paint("yellow", "No answer"), ` from ${names}: ${reason}`);
  }
  if (plan.unmatched.length > 0) {
    const names = listSome(plan.unmatched, MOST_NAMED);
    print(paint("yellow", "No block"), ` would match ${names}, so publish needs --allow-unmatched`);
  }
  print(`Plan: ${summaryOf(plan)}. Nothing was changed.`);
}

function summaryOf({ groups, unanswered, affected_envoys }: PlanOutcome): string {
  if (affected_envoys === 0) return "no envoy would get a new policy";
  const having = (...actions: PlannedChange["action"][]): number =>
    groups.filter(({ changes }) => changes.some(({ action }) => actions.includes(action)))
      .reduce((sum, { hostnames }) => sum + hostnames.length, 0);
  const others = Object.entries({
    "would fail": having("failed"),
    "with unknowns": having("unknown"),
    "did not answer": unanswered.length,
  }).filter(([, amount]) => amount > 0).map(([words, amount]) => `${amount} ${words}`);
  const changing = having("created", "updated", "removed");
  return [`${changing} of ${count(affected_envoys, "affected envoy")} would change`, ...others]
    .join(", ");
}
