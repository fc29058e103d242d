import type { Traits } from "../../contract/traits.ts";
import { stringsIn } from "../../lib/values.ts";
import type { Policy } from "../../policy/policy.ts";
import type { StateFolder } from "../state/folder.ts";

export interface CollectedTraits {
  traits: Traits;
  hash: string;
}

/** Some groups by name, or every one. */
export type Selection = readonly string[] | "all";

/** Describes this host once. A collector that fails or hangs costs only its own group. */
export async function collectTraits(
  groups: Selection = "all",
  state?: StateFolder,
): Promise<CollectedTraits> {
  if (groups.length === 0) return { traits: {}, hash: "" };
  const { TraitKeeper } = await import("./keeper.ts");
  const keeper = new TraitKeeper({ clock: Date.now });
  if (state && (groups === "all" || groups.includes("custom"))) {
    (await import("./custom_scripts.ts")).useStoredScripts(keeper, state);
  }
  if (state) {
    const { SECURITY_GROUP, securityCollector } = await import("../scans/results.ts");
    keeper.replace(SECURITY_GROUP, securityCollector(state));
  }
  return await keeper.current(groups);
}

/** The groups that a policy may read. A mention of `traits` that names none could mean any. */
export function groupsUsedBy(policy: Policy): Selection {
  const groups = new Set<string>();
  for (const [text] of stringsIn(policy)) {
    for (const [, dotted, quoted] of text.matchAll(MENTION)) {
      const group = dotted ?? quoted;
      if (group === undefined) return "all";
      groups.add(group);
    }
  }
  return [...groups].sort();
}

const MENTION = /\btraits\b(?:\.(\w+)|\[["'](\w+))?/g;
