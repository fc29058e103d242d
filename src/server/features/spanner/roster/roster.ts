import type { RosterRow } from "../../../../contract/spanner.ts";
import type { Admission, Facts } from "../../../../contract/spanner_roster.ts";
import { sha256 } from "../../../../lib/digest.ts";
import { MusterError } from "../../../../lib/errors.ts";
import { globMatcher } from "../../../../lib/glob.ts";
import { commonName } from "../../../../lib/glob_overlap.ts";
import { didYouMean } from "../../../../lib/suggest.ts";
import { clip, compareText } from "../../../../lib/text.ts";
import { digestOf } from "../signatures.ts";
import { type Anchor, isFounding } from "./merge.ts";

export type Bolt = RosterRow;
type Claimant = Pick<Bolt, "pubkey" | "bolt_id" | "patterns">;

/** The id of a bolt that has not chosen one. */
export function idOfKey(pubkey: string): string {
  return pubkey.slice(0, 12);
}

/** What some merged facts add up to. It never changes. */
export class Roster {
  /** The longest-standing first. */
  readonly bolts: Bolt[];
  readonly live: Bolt[];
  readonly digest: string;
  /** `undefined` for an empty roster. */
  readonly anchor: Anchor | undefined;
  readonly #matchers: [Bolt, (hostname: string) => boolean][];
  #clashes: string[] | undefined;

  constructor(readonly facts: Facts) {
    const rows = facts.roster.toSorted((a, b) => compareText(a.admitted_at, b.admitted_at));
    const standing = standingRows(facts);
    this.bolts = [...Map.groupBy(rows, ({ pubkey }) => pubkey)].map(([pubkey, own]): Bolt => {
      const row = own.find((one) => standing.has(one));
      const card = facts.cards.find((one) => one.pubkey === pubkey);
      const [revoked] = facts.revocations.filter((one) => one.pubkey === pubkey)
        .map(({ revoked_at }) => revoked_at).sort();
      return {
        ...row ?? own[0]!,
        bolt_id: card?.bolt_id ?? idOfKey(pubkey),
        status: row && !revoked ? "live" : "revoked",
        revoked_at: revoked ?? null,
        address: card?.address ?? "",
        ca: card?.ca ?? "",
        patterns: card?.patterns ?? own.at(-1)!.pattern_claims,
      };
    });
    this.live = this.bolts.filter(({ status }) => status === "live");
    this.digest = sha256(Object.values(facts).flat().map(digestOf).sort().join());
    const founding = rows.find(isFounding);
    this.anchor = founding && { spannerId: founding.spanner_id, founder: founding.pubkey };
    this.#matchers = this.live.flatMap((bolt) =>
      bolt.patterns.map((own): [Bolt, (hostname: string) => boolean] => [bolt, globMatcher(own)])
    );
  }

  withKey(pubkey: string): Bolt | undefined {
    return this.bolts.find((bolt) => bolt.pubkey === pubkey);
  }

  isLive(pubkey: string): boolean {
    return this.withKey(pubkey)?.status === "live";
  }

  /** A live bolt, by its id, its key or its hostname. */
  require(reference: string): Bolt {
    const among = (bolts: Bolt[]): Bolt[] =>
      (["bolt_id", "pubkey", "hostname"] as const)
        .map((field) => bolts.filter((bolt) => bolt[field] === reference))
        .find((found) => found.length > 0) ?? [];
    const [found, name] = [among(this.live), clip(reference, 100)];
    if (found.length === 1) return found[0]!;
    if (found.length > 1) {
      throw new MusterError("conflict", `several bolts go by "${name}"`, {
        hint: 'Give the key that "muster spanner bolt list --json" shows.',
      });
    }
    if (among(this.bolts).length > 0) throw new MusterError("gone", `the bolt ${name} was removed`);
    const suggestion = didYouMean(name, this.live.map(({ bolt_id }) => bolt_id));
    throw new MusterError("notFound", `there is no bolt "${name}"${suggestion}`);
  }

  /** The first live bolt, other than `except`, with a pattern that matches. */
  ownerOf(hostname: string, except?: string): Bolt | undefined {
    return this.#matchers.find(([bolt, matches]) => bolt.pubkey !== except && matches(hostname))
      ?.[0];
  }

  /** Why a bolt with this id and these patterns cannot stand beside the others, if it cannot. */
  clashOf(claimant: Claimant, others: Bolt[] = this.live): string | undefined {
    for (const { pubkey, bolt_id, patterns } of others) {
      if (pubkey === claimant.pubkey) continue;
      if (bolt_id === claimant.bolt_id) return `another bolt has the id "${bolt_id}"`;
      for (const own of claimant.patterns) {
        for (const theirs of patterns) {
          const name = commonName(own, theirs);
          if (!name) continue;
          return `the pattern "${own}" of ${claimant.bolt_id} overlaps "${theirs}" of ${bolt_id}` +
            `, as in the hostname ${name}`;
        }
      }
    }
  }

  /** Those that got in all the same, through two bolts that had not heard from each other. */
  get clashes(): string[] {
    return this.#clashes ??= this.live
      .flatMap((bolt, index) => this.clashOf(bolt, this.live.slice(0, index)) ?? []);
  }
}

/**
 * The admissions that count. A revocation lists those by that bolt which it keeps, so a revoked
 * bolt can add none, whatever date it puts on them.
 */
function standingRows({ roster, revocations }: Facts): Set<Admission> {
  const standing = new Set(roster.filter(isFounding));
  for (const { pubkey } of standing) {
    const against = revocations.filter((own) => own.pubkey === pubkey);
    for (const row of roster.filter(({ admitted_by }) => admitted_by === pubkey)) {
      if (against.every(({ keeps }) => keeps.includes(digestOf(row)))) standing.add(row);
    }
  }
  return standing;
}
