import { globMatcher } from "../../lib/glob.ts";
import { slicer } from "../../lib/timers.ts";
import type { Target, Term } from "./parse.ts";

/** What a target needs to know of a host. Its name is in lower case. */
export interface Host {
  readonly hostname: string;
  readonly tags: readonly string[];
}

/** Gives those of some hosts that meet a `PATH=VALUE` condition. */
export type TraitFilter<H> = (hosts: H[], condition: string) => H[] | Promise<H[]>;

/** The hosts that a target means, in the order given. The order of its terms does not matter. */
export async function selectHosts<H extends Host>(
  target: Target,
  hosts: H[],
  withTrait: TraitFilter<H>,
): Promise<H[]> {
  const pause = slicer();
  const meetingAny = async (terms: Term[], among: H[]): Promise<Set<H>> => {
    const names = new Set(terms.filter(({ kind }) => kind === "name").map(({ text }) => text));
    const met = new Set(among.filter(({ hostname }) => names.has(hostname)));
    for (const { kind, text } of terms.filter(({ kind }) => kind !== "name")) {
      const rest = among.filter((host) => !met.has(host));
      const found = kind === "trait"
        ? await withTrait(rest, text)
        : rest.filter(kind === "tag" ? ({ tags }) => tags.includes(text) : namedLike(text));
      for (const host of found) met.add(host);
      await pause();
    }
    return met;
  };

  const added = await meetingAny(target.adds, hosts);
  let chosen = hosts.filter((host) => added.has(host));
  for (const term of target.narrows) {
    const kept = await meetingAny([term], chosen);
    chosen = chosen.filter((host) => kept.has(host));
  }
  const removed = await meetingAny(target.removes, chosen);
  return chosen.filter((host) => !removed.has(host));
}

function namedLike(glob: string): (host: Host) => boolean {
  const matches = globMatcher(glob);
  return ({ hostname }) => matches(hostname);
}
