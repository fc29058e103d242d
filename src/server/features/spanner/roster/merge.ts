/**
 * The roster as a CRDT. Admissions, revocations and consumed tokens are sets that only grow, and of
 * a bolt's cards the latest stays. Whether a fact gets in never depends on a revocation, so the
 * order in which bolts hear of things does not matter. `Roster` works out what they add up to.
 */
import type { Admission, Card, Facts } from "../../../../contract/spanner_roster.ts";
import { compareText } from "../../../../lib/text.ts";
import { digestOf, isSignedBy } from "../signatures.ts";

/** What every fact must lead back to. */
export interface Anchor {
  spannerId: string;
  founder: string;
}

type Fact = { spanner_id: string; signature: string };

export const NO_FACTS: Facts = { roster: [], revocations: [], cards: [], consumed_tokens: [] };

/** Adds to what is `held` whatever of `offered` is signed by a bolt whose admission leads back. */
export function merge({ spannerId, founder }: Anchor, held: Facts, offered: Facts): Facts {
  const newOf = <T extends Fact>(own: T[], theirs: T[]): T[] => {
    const seen = new Set(own.map(digestOf));
    return theirs.filter((fact) =>
      fact.spanner_id === spannerId && seen.size < seen.add(digestOf(fact)).size
    );
  };
  const members = new Set(held.roster.map(({ pubkey }) => pubkey));
  const admissions = [...held.roster];
  const waiting = Map.groupBy(newOf(held.roster, offered.roster), (row) => row.admitted_by);
  const admit = (row: Admission): void => {
    if (!isSignedBy(row.admitted_by, "admission", row)) return;
    admissions.push(row);
    members.add(row.pubkey);
  };
  waiting.get(founder)?.filter(isFounding).forEach(admit);
  // A set's iterator also visits what is added meanwhile.
  for (const key of members) waiting.get(key)?.filter((row) => !isFounding(row)).forEach(admit);

  const vouched = <T extends Fact>(
    kind: "revocation" | "card" | "token",
    [own, theirs]: [T[], T[]],
    signerOf: (fact: T) => string,
  ): T[] => [
    ...own,
    ...newOf(own, theirs)
      .filter((fact) => members.has(signerOf(fact)) && isSignedBy(signerOf(fact), kind, fact)),
  ];
  const both = <Name extends keyof Facts>(name: Name): [Facts[Name], Facts[Name]] => [
    held[name],
    offered[name],
  ];
  return {
    roster: sorted(admissions),
    revocations: sorted(vouched("revocation", both("revocations"), (own) => own.revoked_by)),
    cards: sorted(latest(vouched("card", both("cards"), (own) => own.pubkey))),
    consumed_tokens: sorted(vouched("token", both("consumed_tokens"), (own) => own.consumed_by)),
  };
}

export function isFounding({ pubkey, admitted_by }: Admission): boolean {
  return pubkey === admitted_by;
}

function latest(cards: Card[]): Card[] {
  const oldestFirst = sorted(cards).sort((a, b) => a.serial - b.serial);
  return [...new Map(oldestFirst.map((card) => [card.pubkey, card])).values()];
}

/** So that equal states are equal values. */
export function sorted<T extends Fact>(facts: T[]): T[] {
  return facts.map((fact) => ({ fact, digest: digestOf(fact) }))
    .sort((a, b) => compareText(a.digest, b.digest)).map(({ fact }) => fact);
}
