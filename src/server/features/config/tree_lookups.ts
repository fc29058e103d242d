import { isDeepStrictEqual } from "node:util";
import type { FoundHosts } from "../../../contract/policy_inputs.ts";
import { globMatcher } from "../../../lib/glob.ts";
import { slicer } from "../../../lib/timers.ts";
import { assignmentOf } from "../../../policy/assignment.ts";
import { type Standing, standsIn } from "../../../policy/lookups.ts";
import type { Lookup } from "../../../policy/policy.ts";
import { groupOf, traitAt } from "../../../policy/trait_paths.ts";
import type { MatchBlock } from "../../../policy/tree/hosts.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Envoy } from "../envoys/mod.ts";
import { readGroups } from "../traits/mod.ts";
import type { ServedPolicy, ServedTree } from "./served_tree.ts";

const ENVOYS_PER_QUERY = 200;

/** What the lookups of one tree find in the fleet. Each distinct one is worked out once. */
export class TreeLookups {
  /** Another number whenever what {@link foundFor} gives has changed. */
  generation = 0;
  /** The groups of traits that they read. `undefined` when the tree has no lookup. */
  readonly groups: ReadonlySet<string> | undefined;
  readonly #standings = new Map<MatchBlock, Standing>();
  #found = new Map<string, unknown[]>();

  constructor(private readonly served: ServedTree, private readonly db: Reader) {
    const { configcrates, usercrates } = served.tree;
    const all = [...configcrates.values(), ...usercrates.values()]
      .flatMap(({ configcrate }) => Object.values(configcrate.lookups ?? {}));
    this.groups = all.length > 0
      ? new Set(all.flatMap(({ traits }) => traits.map(groupOf)))
      : undefined;
  }

  /** `undefined` until a {@link refresh} has seen an envoy with this policy. */
  foundFor({ lookups }: ServedPolicy): FoundHosts | undefined {
    const found: FoundHosts = {};
    for (const [configcrate, own] of lookups) {
      found[configcrate] = {};
      for (const [name, lookup] of Object.entries(own)) {
        const hosts = this.#found.get(JSON.stringify(lookup));
        if (!hosts) return undefined;
        found[configcrate][name] = hosts;
      }
    }
    return found;
  }

  /** `fleet` is in hostname order. */
  async refresh(fleet: readonly Envoy[]): Promise<void> {
    if (!this.groups) return;
    const pause = slicer();
    const policies = new Set<ServedPolicy>();
    for (const { hostname } of fleet) {
      policies.add(this.served.policyFor(hostname));
      await pause();
    }
    const found = new Map<string, unknown[]>();
    for (const [, own] of [...policies].flatMap(({ lookups }) => lookups)) {
      for (const lookup of Object.values(own)) {
        const key = JSON.stringify(lookup);
        if (!found.has(key)) found.set(key, await this.#find(lookup, fleet, pause));
      }
    }
    if (isDeepStrictEqual(found, this.#found)) return;
    this.#found = found;
    this.generation++;
  }

  async #find(
    lookup: Lookup,
    fleet: readonly Envoy[],
    pause: () => Promise<void>,
  ): Promise<unknown[]> {
    const patterns = lookup.match?.map((pattern) => globMatcher(pattern));
    const groups = [...new Set(lookup.traits.map(groupOf))];
    const hosts: unknown[] = [];
    for (let start = 0; start < fleet.length; start += ENVOYS_PER_QUERY, await pause()) {
      const chosen = fleet.slice(start, start + ENVOYS_PER_QUERY).flatMap(({ id, hostname }) => {
        const standing = this.#standingOf(hostname);
        const matches = patterns?.some((matches) => matches(hostname)) ?? true;
        return standing && matches && standsIn(lookup, standing)
          ? [{ id, hostname, standing }]
          : [];
      });
      const reported = chosen.length > 0 && groups.length > 0
        ? readGroups(this.db, chosen.map(({ id }) => id), groups)
        : undefined;
      for (const { id, hostname, standing: { environment } } of chosen) {
        const traits = pick(reported?.get(id), lookup.traits);
        if (traits) hosts.push({ hostname, environment, traits });
      }
    }
    return hosts;
  }

  #standingOf(hostname: string): Standing | undefined {
    const block = this.served.blockOf(hostname);
    if (block && !this.#standings.has(block)) {
      const { roles, configcrates } = assignmentOf(this.served.tree, block);
      const names = new Set(roles.map(({ name }) => name));
      this.#standings.set(block, {
        environment: block.environment ?? "",
        roles: names,
        configcrates,
      });
    }
    return block && this.#standings.get(block);
  }
}

/** Just these paths of a host's traits, nested as they were. `undefined` if it lacks one. */
function pick(traits: unknown, paths: readonly string[]): object | undefined {
  const picked: Record<string, unknown> = Object.create(null);
  const outermost = paths.filter((path) => !paths.some((other) => path.startsWith(`${other}.`)));
  for (const path of outermost) {
    const value = traitAt(traits, path);
    if (value === undefined || value === null) return undefined;
    const keys = path.split(".");
    let branch = picked;
    for (const key of keys.slice(0, -1)) {
      branch = (branch[key] ??= Object.create(null)) as Record<string, unknown>;
    }
    branch[keys.at(-1)!] = value;
  }
  return picked;
}
