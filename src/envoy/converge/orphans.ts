import { isAbsolute } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod/v4";
import { MOST_ORPHANS, type Orphan, orphan } from "../../contract/config_orphans.ts";
import type { ResourceResult } from "../../contract/runs.ts";
import { errorCode } from "../../lib/errors.ts";
import { scalarText, valueAt } from "../../lib/values.ts";
import { bareId } from "../../policy/policy.ts";
import type { Plan, PlannedStep } from "./plan.ts";

/** What this host has from Muster: the things that are managed, and those that once were. */
export const ledger = z.array(
  orphan.extend({
    isPath: z.boolean(),
    /** What is reported in place of a subject that has a secret in it. */
    masked: z.string().optional(),
    within: z.string().optional(),
    since: orphan.shape.since.optional(),
  }),
);
export type Ledger = z.output<typeof ledger>;
type Entry = Ledger[number];

interface Run {
  plan: Plan;
  /** In the order of the plan's steps. */
  results: readonly ResourceResult[];
  now: string;
  /** Hides secrets in what things are called. */
  mask(text: string): string;
}

/** The ledger after a run. */
export function updateLedger(
  before: Ledger,
  { plan, results, now, mask }: Run,
): Ledger {
  const after = new Map(before.map((entry) => [keyOf(entry), entry]));
  const named = new Set<string>();
  /** These could not be rendered, so they may well still mean what they meant. */
  const unclear = new Set<string>();
  for (const [index, step] of plan.steps.entries()) {
    if (step.fault !== undefined) unclear.add(step.id);
    const succeeded = !["failed", "skipped"].includes(results[index]!.action);
    for (const entry of entriesOf(step)) {
      if (mask(entry.subject) !== entry.subject) entry.masked = mask(entry.subject);
      const key = keyOf(entry);
      named.add(key);
      if (succeeded && valueAt(step, ["attributes", "state"]) === "absent") after.delete(key);
      else if (succeeded || after.has(key)) after.set(key, entry);
    }
  }
  for (const [key, entry] of after) {
    if (named.has(key) || unclear.has(entry.resource) || unclear.has(bareId(entry.resource))) {
      continue;
    }
    if (hasLapsed(entry, named)) after.delete(key);
    else after.set(key, { ...entry, since: entry.since ?? now });
  }
  const entries = [...after.values()];
  const orphans = entries.filter(({ since }) => since)
    .sort((a, b) => Date.parse(a.since!) - Date.parse(b.since!));
  return [...entries.filter(({ since }) => !since), ...orphans.slice(-MOST_ORPHANS)];
}

/** The orphans in a ledger, or `undefined` if they are those of the one before. */
export function changedOrphans(before: Ledger, after: Ledger): Orphan[] | undefined {
  const [old, orphans] = [before, after].map((entries) =>
    entries.flatMap(({ resource, type, subject, masked, since }) =>
      since ? [{ resource, type, subject: masked ?? subject, since }] : []
    )
  );
  return isDeepStrictEqual(old, orphans) ? undefined : orphans;
}

function entriesOf(step: PlannedStep): Entry[] {
  if (step.fault !== undefined || step.idle !== undefined) return [];
  const { name: type, claims, leaves } = step.provider.type;
  const claimed = claims === undefined ? undefined : scalarText(valueAt(step.attributes, [claims]));
  const things = leaves?.(step.attributes) ?? (claimed === undefined ? [] : [{ name: claimed }]);
  const isPath = !leaves && claims === "path";
  return things.map(({ name, within }) => (
    { resource: step.id, type, subject: name, isPath, ...within !== undefined && { within } }
  ));
}

/** Whether a thing that no resource names is gone, or is part of one that is managed whole. */
function hasLapsed(entry: Entry, named: ReadonlySet<string>): boolean {
  const { isPath, subject, within } = entry;
  if (within === undefined) return isPath && isGone(subject);
  const whole = { ...entry, subject: within, isPath: isAbsolute(within) };
  return named.has(keyOf(whole)) || (whole.isPath && isGone(within));
}

function keyOf({ type, subject, isPath }: Entry): string {
  return `${isPath ? "" : type}:${subject}`;
}

function isGone(path: string): boolean {
  try {
    Deno.lstatSync(path);
    return false;
  } catch (error) {
    return ["ENOENT", "ENOTDIR"].includes(errorCode(error) ?? "");
  }
}
