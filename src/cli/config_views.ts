/** How publishes, traces and the tree read on a terminal. */
import { basename } from "node:path/posix";
import { printWarnings } from "../client/print_run.ts";
import type { PublishOutcome } from "../contract/config.ts";
import type { PublishRecord } from "../contract/config_history.ts";
import type { InverseTrace, MatchedTrace, TreeNode, TreeRef } from "../contract/config_trace.ts";
import {
  type Colour,
  paint,
  print,
  printFacts,
  printTable,
  remark,
  type Span,
} from "../lib/terminal.ts";
import { clip, count } from "../lib/text.ts";

/** What a publish, rollback or reload did. `done` leads the last line. */
export function printOutcome(done: string, outcome: PublishOutcome): void {
  const { version, affected_envoys, warnings } = outcome;
  printWarnings(warnings);
  printChangedFiles(outcome);
  const get = affected_envoys === 1 ? "gets" : "get";
  print(`${done} version ${version}. ${count(affected_envoys, "envoy")} ${get} a new policy.`);
}

export function printChangedFiles(
  { changed_files, added_files, removed_files }:
    & Pick<PublishOutcome, "changed_files" | "removed_files">
    & { added_files?: string[] },
): void {
  const added = new Set(added_files);
  for (const path of changed_files) {
    print(added.has(path) ? paint("green", "  added    ") : paint("yellow", "  changed  "), path);
  }
  for (const path of removed_files) print(paint("red", "  removed  "), path);
}

/** A publish record, and its diff. */
export function printPublish(record: PublishRecord): void {
  const { kind, version, operator, actor } = record;
  printFacts({
    What: version === null ? kind : `${kind}, version ${version}`,
    By: operator === actor ? actor : `${actor}, as ${operator}`,
    From: record.origin,
    When: record.created_at,
  });
  print();
  const colours: Record<string, Colour> = { "+": "green", "-": "red", "@": "cyan" };
  for (const line of record.diff_summary.replace(/\n$/, "").split("\n")) {
    print(paint(colours[line.charAt(0)], line));
  }
}

interface Branch {
  label: Span[];
  children?: Branch[];
}

function printBranch({ label, children = [] }: Branch, lead = "", indent = ""): void {
  print(paint("dim", lead), ...label);
  for (const [index, child] of children.entries()) {
    const [fork, stem] = index === children.length - 1 ? ["└─ ", "   "] : ["├─ ", "│  "];
    printBranch(child, indent + fork, indent + stem);
  }
}

/** A host's block, its configcrates under the levels that gave them, and its vars. */
export function printHostTrace(trace: MatchedTrace): void {
  const { hostname, configcrates, configcrate_sources, role_expansion, var_sources } = trace;
  printFacts({
    Match: `${trace.match_pattern} at ${trace.match_at}`,
    Environment: trace.environment,
    Roles: trace.roles.join(", "),
    Excluded: trace.excluded.join(", "),
    Resources: String(trace.resource_count),
  });
  print();
  const bySource = Map.groupBy([
    ...configcrates.map((name) => ({ name, source: configcrate_sources[name]! })),
    ...Object.entries(trace.usercrate_sources).filter(([name]) => trace.usercrates.includes(name))
      .map(([name, source]) => ({ name: `user:${name}`, source })),
  ], ({ source }) => source);
  printBranch({
    label: [paint("bold", hostname)],
    children: [...bySource].map(([source, names]) => {
      const includers = role_expansion
        .filter(({ includes }) => includes.some((role) => `role:${role}` === source))
        .map(({ role }) => role);
      return {
        label: [paint("cyan", source), note("included by", includers)],
        children: names.map(({ name }) => ({ label: [name] })),
      };
    }),
  });
  if (var_sources.length === 0) return;
  print();
  printTable(
    ["VAR", "VALUE", "FROM", "AT"],
    var_sources.map(({ key, value, source, at, configcrate }) => [
      key,
      clip(JSON.stringify(value), 60),
      configcrate ? `default of ${configcrate}` : source,
      paint("dim", at),
    ]),
  );
}

/** Who is given a configcrate, and through what. */
export function printHolders({ subject, value, envoys, tree_refs = [] }: InverseTrace): void {
  const cells = ({ match, environment, carrier }: TreeRef): Span[] => [match, environment, carrier];
  if (envoys.length + tree_refs.length === 0) {
    return remark(`No envoy is given the ${subject} ${value}.`);
  }
  printTable(["ENVOY", "MATCH", "ENVIRONMENT", "THROUGH"], [
    ...envoys.map((envoy) => [envoy.hostname, ...cells(envoy)]),
    ...tree_refs.map((ref) => [paint("dim", "(none)"), ...cells(ref)]),
  ]);
}

/** Folders with what they add, and blocks with all that their hosts get. */
export function printOutline(root: TreeNode): void {
  const branchOf = (node: TreeNode): Branch => ({
    label: node.match
      ? [
        paint("bold", node.match),
        ` → ${node.total.join(", ") || "nothing"}`,
        note("environment", [node.environment].filter(Boolean)),
        note("roles", node.roles),
        note("without", node.excluded),
      ]
      : [paint("cyan", `${basename(node.dir)}/`), note("adds", node.configcrates)],
    children: node.children.map(branchOf),
  });
  printBranch(branchOf(root));
}

function note(label: string, names: string[]): Span {
  return names.length > 0 ? paint("dim", `  (${label} ${names.join(", ")})`) : "";
}
