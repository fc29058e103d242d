import {
  type Chain,
  CHAIN_CAP,
  type Deed,
  type Envelope,
  type RosterMember,
  type Scope,
} from "../../contract/swarm_gitback.ts";
import type { KeyChain } from "../../contract/swarm_puddle.ts";
import { sha256 } from "../../lib/digest.ts";
import { MusterError } from "../../lib/errors.ts";
import { compareText } from "../../lib/text.ts";
import { envelopeId, verifyEnvelope } from "./envelopes.ts";
import {
  carriedTo,
  expiryOf,
  hasExpired,
  holderOf,
  isFounders,
  roleOf,
  tokenIdsOf,
  tokensOf,
} from "./tokens.ts";

export interface Entry {
  id: string;
  envelope: Envelope;
  /** One more than its deepest parent's. */
  depth: number;
  /** Of its author's chain. */
  tokenIds: string[];
}

/**
 * A project's envelopes, and all that follows from them. That depends on the set alone, so replicas
 * that hold the same envelopes agree, in whatever order they came.
 *
 * An envelope stands unless its author has been revoked or has left. Even then it stands if one that
 * stands descends from it. A revocation descends from all that its author had seen, so it ends
 * nothing that came before it, and no clock is needed to tell.
 */
export class Ledger {
  /** Parents first, in an order that every replica agrees on. */
  readonly standing: Entry[];
  /** Those that were taken, and turned out to have come after their author's revocation. */
  readonly setAside: Entry[];
  /** The standing envelopes that no other descends from. */
  readonly frontier: string[];
  /** By token, the envelope that revoked it. */
  readonly #revoked = new Map<string, string>();
  readonly #left = new Set<string>();
  #members: Map<string, Chain> | undefined;

  private constructor(readonly id: string, private readonly entries: Map<string, Entry>) {
    const all = [...entries.values()].sort((a, b) => a.depth - b.depth || compareText(a.id, b.id));
    for (const { id, envelope: { deed }, tokenIds } of bySeniority(all)) {
      if (deed.kind === "leave" && tokenIds.length > 1) this.#left.add(tokenIds.at(-1)!);
      if (deed.kind !== "revoke") continue;
      const inTime = tokenIds.flatMap((own) => this.#revoked.get(own) ?? [])
        .every((revocation) => this.ancestry([revocation]).has(id));
      const target = tokenIdsOf(deed.revoked).at(-1)!;
      if (inTime && !this.#revoked.has(target)) this.#revoked.set(target, id);
    }
    const vouching = all.filter(({ envelope: { deed }, tokenIds }) =>
      !this.#isRevoked(tokenIds) && (deed.kind === "leave" || !this.#left.has(tokenIds.at(-1)!))
    );
    const stands = this.ancestry(vouching.map(({ id }) => id));
    this.standing = all.filter(({ id }) => stands.has(id));
    this.setAside = all.filter(({ id }) => !stands.has(id));
    const parents = new Set(this.standing.flatMap(({ envelope }) => envelope.parents));
    this.frontier = [...stands].filter((id) => !parents.has(id)).sort();
  }

  /** Of envelopes that have been verified before, parents first. */
  static of(id: string, envelopes: readonly Envelope[] = []): Ledger {
    const entries = new Map<string, Entry>();
    for (const envelope of envelopes) enter(entries, envelope);
    return new Ledger(id, entries);
  }

  /** Verifies envelopes, parents first, and gives the ledger with those of them that stand. */
  with(envelopes: readonly Envelope[]): { ledger: Ledger; taken: Envelope[]; refused: Envelope[] } {
    const entries = new Map(this.entries);
    const fresh: Entry[] = [];
    for (const envelope of envelopes) {
      if (entries.has(envelopeId(envelope))) continue;
      verifyEnvelope(envelope, this.id);
      fresh.push(enter(entries, envelope));
    }
    const trial = new Ledger(this.id, entries);
    const fallen = new Set(trial.setAside);
    const refused = fresh.filter((own) => fallen.has(own));
    for (const { id } of refused) entries.delete(id);
    return {
      ledger: refused.length > 0 ? new Ledger(this.id, entries) : trial,
      taken: fresh.filter((own) => !fallen.has(own)).map(({ envelope }) => envelope),
      refused: refused.map(({ envelope }) => envelope),
    };
  }

  /** The same wherever the same envelopes stand. */
  get digest(): string {
    return sha256(this.frontier.join());
  }

  /** Nothing until its founding has arrived. Of two foundings, the more private one counts. */
  get charter():
    | { founder: string; handle: string; scope: Scope; supersedes: string | null }
    | undefined {
    const [first, ...more] = this.deeds("found");
    if (!first) return undefined;
    const { chain } = first.envelope;
    const { scope } = (more.find(({ deed }) => deed.scope === "members-only") ?? first).deed;
    const { supersedes } = first.deed;
    return { founder: tokensOf(chain)[0]!.issuer, handle: chain.handle, scope, supersedes };
  }

  /** The project that has taken the place of this one, which is then read-only. */
  get successor(): string | null {
    return this.deeds("tombstone").at(-1)?.deed.successor ?? null;
  }

  deeds<Kind extends Deed["kind"]>(
    kind: Kind,
    among: readonly Entry[] = this.standing,
  ): (Entry & { deed: Extract<Deed, { kind: Kind }> })[] {
    return among.filter(({ envelope }) => envelope.deed.kind === kind)
      .map((own) => ({ ...own, deed: own.envelope.deed as Extract<Deed, { kind: Kind }> }));
  }

  /** Those of `ids` that are here, and all that they descend from. */
  ancestry(ids: readonly string[]): Set<string> {
    const found = new Set(ids.filter((id) => this.entries.has(id)));
    for (const id of found) this.entries.get(id)!.envelope.parents.forEach((own) => found.add(own));
    return found;
  }

  /** What to tell another replica, so that it sends little that is here already. */
  landmarks(): string[] {
    const marks = [...this.frontier];
    for (let back = 2; back <= this.standing.length; back *= 2) {
      marks.push(this.standing.at(-back)!.id);
    }
    return marks;
  }

  /** By token id, each chain that has been issued or used, up to its holder's last known key. */
  get members(): ReadonlyMap<string, Chain> {
    if (this.#members) return this.#members;
    const members = new Map<string, Chain>();
    const note = (id: string, chain: Chain): void => {
      if (chain.steps.length > (members.get(id)?.steps.length ?? 0)) members.set(id, chain);
    };
    for (const { envelope: { chain, deed }, tokenIds } of this.standing) {
      note(tokenIds.at(-1)!, chain);
      if (deed.kind === "invite") note(tokenIdsOf(deed.invited).at(-1)!, deed.invited);
    }
    return this.#members = members;
  }

  roster(now: number): RosterMember[] {
    return [...this.members].map(([token_id, chain]) => ({
      puddle_pubkey: holderOf(chain),
      role: roleOf(chain),
      token_id,
      status: this.statusOf(chain, now),
      expires_at: expiryOf(chain),
      chain_depth: chain.steps.length,
    }));
  }

  statusOf(chain: Chain, now: number): RosterMember["status"] {
    const ids = tokenIdsOf(chain);
    if (this.#isRevoked(ids)) return "revoked";
    if (this.#left.has(ids.at(-1)!)) return "left";
    return hasExpired(chain, now) ? "expired" : "active";
  }

  /** The envelopes that have revoked any token of a chain. */
  revocationsOf(chain: Chain): string[] {
    return tokenIdsOf(chain).flatMap((id) => this.#revoked.get(id) ?? []);
  }

  /** Whether a chain here shows that a key has been given up for another. */
  isRetired(key: string): boolean {
    return this.members.values().some(({ steps }) =>
      steps.some((step) => "from" in step && step.from === key)
    );
  }

  /** A puddle's best chain, of those here and the verified `invitations`. It may not be active. */
  chainFor(
    puddle: { key: string; chain: KeyChain },
    now: number,
    invitations: readonly Chain[] = [],
  ): Chain | undefined {
    const rank = (chain: Chain): number[] => [
      Number(this.statusOf(chain, now) !== "active"),
      Number(!isFounders(chain) && chain.steps.length > CHAIN_CAP),
      Number(roleOf(chain) !== "admin"),
      tokensOf(chain).length,
      chain.steps.length,
    ];
    return [...this.members.values(), ...invitations]
      .flatMap((chain) => carriedTo(asIssued(chain), puddle) ?? [])
      .map((chain) => ({ chain, rank: rank(chain) }))
      .sort((a, b) => a.rank.map((own, at) => own - b.rank[at]!).find(Boolean) ?? 0)[0]?.chain;
  }

  #isRevoked(tokenIds: readonly string[]): boolean {
    return tokenIds.some((id) => this.#revoked.has(id));
  }
}

function enter(entries: Map<string, Entry>, envelope: Envelope): Entry {
  const depths = envelope.parents.map((id) => entries.get(id)?.depth);
  if (depths.includes(undefined)) {
    throw new MusterError("conflict", "an envelope has come before one that it follows");
  }
  const depth = Math.max(0, ...depths as number[]) + 1;
  const entry = { id: envelopeId(envelope), envelope, depth, tokenIds: tokenIdsOf(envelope.chain) };
  entries.set(entry.id, entry);
  return entry;
}

function bySeniority(entries: readonly Entry[]): Entry[] {
  return entries.toSorted((a, b) => a.tokenIds.length - b.tokenIds.length);
}

/** Without its holder's own rekeys. */
function asIssued(chain: Chain): Chain {
  const last = chain.steps.findLastIndex((step) => "subject" in step);
  return { ...chain, steps: chain.steps.slice(0, last + 1) };
}
