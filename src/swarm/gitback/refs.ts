/** What a project's pushes come to, and how a new push is put. */
import type { RefUpdate, ShownRef } from "../../contract/swarm_gitback.ts";
import { MusterError } from "../../lib/errors.ts";
import { compareText } from "../../lib/text.ts";
import type { Ledger } from "./ledger.ts";

type Contains = (commit: string, ancestor: string) => Promise<boolean>;

/** A value of a ref that no push has replaced. */
interface Tip {
  envelope: string;
  oid: string | null;
}

export interface Refs {
  shown: ShownRef[];
  /** The branch that a clone starts on. */
  head: string | null;
  /** By ref, the newest first. */
  tips: Map<string, Tip[]>;
}

/** What someone asks of one ref, by the name that they were shown. `null` deletes it. */
export interface RefChange {
  name: string;
  oid: string | null;
  /** What they were shown. */
  old: string | null;
  force: boolean;
}

/**
 * Where pushes that knew nothing of each other have left a ref with several values, one keeps the
 * name and each other is shown as `NAME-diverged-COMMIT`. A value outlasts a concurrent deletion.
 */
export async function refsOf(ledger: Ledger, contains: Contains): Promise<Refs> {
  const pushes = ledger.deeds("push");
  const tips = new Map<string, Tip[]>();
  for (const { id, deed } of pushes) {
    for (const { ref, oid, replaces } of deed.updates) {
      const left = tips.get(ref)?.filter(({ envelope }) => !replaces.includes(envelope)) ?? [];
      tips.set(ref, [{ envelope: id, oid }, ...left]);
    }
  }
  const live = [...tips].filter(([, own]) => own.some(({ oid }) => oid));
  const folders = new Set(live.flatMap(([ref]) => foldersOf(ref)));
  const names = new Set([...folders, ...live.map(([ref]) => ref)]);
  const shown: ShownRef[] = [];
  for (const [ref, own] of live) {
    const oids = await independent(own.flatMap(({ oid }) => oid ?? []), contains);
    // Git cannot have both "a" and "a/b".
    if (!folders.has(ref)) shown.push({ name: ref, oid: oids.shift()!, divergedFrom: null });
    for (const oid of oids) {
      let name = `${ref}-diverged-${oid.slice(0, 8)}`;
      while (names.has(name)) name += "x";
      names.add(name);
      shown.push({ name, oid, divergedFrom: ref });
    }
  }
  shown.sort((a, b) => compareText(a.name, b.name));
  const branches = shown.map(({ name }) => name).filter((name) => name.startsWith("refs/heads/"));
  const head = [...pushes.map(({ deed }) => deed.head), "refs/heads/main", ...branches]
    .find((name) => name && branches.includes(name)) ?? null;
  return { shown, head, tips };
}

/**
 * Turns changes into updates, and throws a 409 for one that git would refuse. A diverged side goes
 * only when the ref comes to contain it, or when it is deleted by its own name.
 */
export async function updatesFor(
  { shown, tips }: Refs,
  changes: readonly RefChange[],
  contains: Contains,
): Promise<RefUpdate[]> {
  const byName = new Map(shown.map((own) => [own.name, own]));
  const updates = new Map<string, RefUpdate>();
  const replace = async (ref: string, oid: string | null, over: string[]): Promise<void> => {
    const update = updates.get(ref) ?? { ref, oid, replaces: [] };
    updates.set(ref, { ...update, oid: oid ?? update.oid });
    for (const tip of tips.get(ref) ?? []) {
      const covered = !tip.oid ||
        (await Promise.all(over.map((own) => contains(own, tip.oid!)))).includes(true);
      if (covered && !update.replaces.includes(tip.envelope)) update.replaces.push(tip.envelope);
    }
  };
  const after = new Set(byName.keys());
  for (const { name, oid } of changes) oid ? after.add(name) : after.delete(name);
  const folders = new Set([...after].flatMap(foldersOf));
  for (const { name, oid, old, force } of changes) {
    const now = byName.get(name);
    const refuse = (why: string): never => {
      throw new MusterError("conflict", `${name} ${why}`);
    };
    if ((now?.oid ?? null) !== old) refuse("has moved meanwhile; fetch first");
    if (oid && old && !force && !await contains(oid, old)) {
      refuse("would lose commits; fetch first");
    }
    if (oid && (folders.has(name) || foldersOf(name).some((own) => after.has(own)))) {
      refuse("cannot stand beside a ref whose name is a folder of the other's");
    }
    if (now?.divergedFrom) await replace(now.divergedFrom, null, [now.oid]);
    if (oid || !now?.divergedFrom) await replace(name, oid, [oid, old].flatMap((own) => own ?? []));
  }
  return [...updates.values()];
}

/** Without those that another contains. */
async function independent(oids: string[], contains: Contains): Promise<string[]> {
  const all = [...new Set(oids)];
  const kept = new Set(all);
  for (const oid of all) {
    for (const other of kept) if (other !== oid && await contains(other, oid)) kept.delete(oid);
  }
  return [...kept];
}

/** `refs/heads/a/b/c` lies in `refs/heads/a/b`, and so on. */
function foldersOf(ref: string): string[] {
  return [...ref.matchAll(/\//g)].map(({ index }) => ref.slice(0, index));
}
