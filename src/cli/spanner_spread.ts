/** Following a publish to the other bolts, and how the shared stacks read on a terminal. */
import type { Client } from "../client/client.ts";
import type { SharedCommit, StacksStatus } from "../contract/spanner_stacks.ts";
import { SECOND } from "../lib/duration.ts";
import {
  paint,
  print,
  printFacts,
  printTable,
  relativeTime,
  remark,
  warn,
} from "../lib/terminal.ts";
import { count, listSome } from "../lib/text.ts";
import { sleep } from "../lib/timers.ts";

const WAIT_MS = 30 * SECOND;
const POLL_MS = 100;
const COLOURS = {
  current: "green",
  behind: "yellow",
  stuck: "red",
  stale: "red",
  untracked: "dim",
} as const;

export interface Spread extends StacksStatus {
  /** A bolt that answers does not serve it, or another publish has taken its place. */
  failed: boolean;
}

/** Waits until no bolt that answers is still on its way to the head. Gives nothing outside a spanner. */
export async function followSpread(
  api: Client,
  { version, json }: { version: number; json?: boolean },
): Promise<Spread | undefined> {
  for (const deadline = performance.now() + WAIT_MS;; await sleep(POLL_MS)) {
    const { version: served, stacks } = await api.configVersion();
    if (!stacks) return undefined;
    const waiting = served < version || stacks.bolts.some(({ state }) => state === "behind");
    if (waiting && performance.now() < deadline) continue;
    const replaced = stacks.tracked && served > version;
    const failed = waiting || replaced || stacks.bolts.some(({ state }) => state === "stuck");
    if (!json) printSpread(stacks, replaced ? served : undefined);
    return { ...stacks, failed };
  }
}

function printSpread({ tracked, bolts, conflicts }: StacksStatus, replacedBy?: number): void {
  if (!tracked) {
    return warn('it reaches this bolt alone. See "muster spanner stacks".');
  }
  const others = bolts.filter(({ state }) => state !== "current");
  if (replacedBy) warn(`version ${replacedBy} has already taken its place`);
  else print(`It is served by ${bolts.length - others.length} of ${count(bolts.length, "bolt")}.`);
  for (const { bolt_id, state, problem } of others) {
    warn(`${bolt_id} is ${state}${problem && `: ${problem}`}`);
  }
  for (const own of conflicts) warn(`${describe(own)} crossed another, and is not served`);
}

export function printStacks({ tracked, url, scope, head, bolts, conflicts }: StacksStatus): void {
  if (!tracked) return print("This server does not track the shared stacks.");
  printFacts({ Project: url, Scope: scope, Head: head ? describe(head) : "none has arrived" });
  print();
  printTable(
    ["BOLT", "STATE", "PROBLEM"],
    bolts.map(({ bolt_id, state, problem }) => [bolt_id, paint(COLOURS[state], state), problem]),
  );
  if (conflicts.length === 0) return;
  print();
  for (const own of conflicts) {
    print(paint("red", "conflict: "), `${describe(own)}, in ${listSome(own.paths)}`);
  }
  remark('"muster spanner stacks get COMMIT DIR" saves one, and "resolve" closes them.');
}

function describe({ commit, kind, actor, bolt_id, created_at }: SharedCommit): string {
  return `${commit.slice(0, 12)} (a ${kind} by ${actor} at ${bolt_id}, ${
    relativeTime(created_at)
  })`;
}
