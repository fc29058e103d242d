import type { Admission, Card, Facts } from "../../../../contract/spanner_roster.ts";
import { hostOf } from "../../../../lib/address.ts";
import { type Clock, timestamp } from "../../../../lib/clock.ts";
import { MusterError } from "../../../../lib/errors.ts";
import type { Signer } from "../../../../lib/signing.ts";
import { type Actor, SYSTEM } from "../../../platform/caller.ts";
import type { Database, Tx } from "../../../platform/database/database.ts";
import { BOLT_KEY_FILE, boltKey } from "../../../platform/pki/bolt_key.ts";
import type { Identity } from "../../../platform/pki/identity.ts";
import type { Settings } from "../../../platform/settings/schema.ts";
import { digestOf, signed } from "../signatures.ts";
import { type Anchor, merge, NO_FACTS } from "./merge.ts";
import { type Bolt, idOfKey, Roster } from "./roster.ts";
import { loadFacts, saveFacts } from "./store.ts";

export interface MembershipDeps {
  root: string;
  db: Database;
  identity: Identity;
  addresses: { api: string };
  settings: Pick<Settings, "spanner">;
  clock: Clock;
}

export const REJOINING =
  `Set spanner.mode to standalone. To join again, delete ${BOLT_KEY_FILE} and restart.`;

/** The roster as this server holds it, and this server's own place in it. */
export class Membership {
  roster: Roster;
  readonly on: boolean;
  readonly spannerId: string;
  readonly #listeners: (() => void)[] = [];
  #signer: Signer | undefined;

  /** Throws if the settings do not go with the roster. */
  constructor(private readonly deps: MembershipDeps) {
    const { mode, spanner_id = "" } = deps.settings.spanner;
    [this.on, this.spannerId] = [mode === "spanner", mode === "spanner" ? spanner_id : ""];
    this.roster = new Roster(this.on ? loadFacts(deps.db) : NO_FACTS);
    const { live } = this;
    if (!live) return;
    if (live.spanner_id !== spanner_id) {
      throw new MusterError(
        "invalid",
        `spanner.spanner_id is "${spanner_id}", and this server is a bolt of "${live.spanner_id}"`,
      );
    }
    // A clash that it already has must not keep it from starting.
    const clash = !this.roster.clashOf(live) && this.roster.clashOf(this.card());
    if (clash) throw new MusterError("invalid", clash, { hint: "Correct it in server.yaml." });
  }

  /** Made only when needed, so that a standalone server has none. */
  get signer(): Signer {
    return this.#signer ??= boltKey(this.deps.root);
  }

  get own(): Bolt | undefined {
    return this.on ? this.roster.withKey(this.signer.publicKey) : undefined;
  }

  /** This server's row, while it is a live bolt. */
  get live(): Bolt | undefined {
    return this.own?.status === "live" ? this.own : undefined;
  }

  /** The other live bolts, while this is one. */
  get others(): Bolt[] {
    const { live } = this;
    return live ? this.roster.live.filter((bolt) => bolt !== live) : [];
  }

  requireOn(status: "invalid" | "notFound" = "notFound"): void {
    if (this.on) return;
    throw new MusterError(status, "no spanner is configured on this server", {
      hint: "Set spanner.mode, spanner.spanner_id and spanner.patterns, and restart it.",
    });
  }

  requireLive(): Bolt {
    this.requireOn();
    if (this.live) return this.live;
    if (this.own) {
      throw new MusterError("conflict", "this bolt was removed from the spanner", {
        hint: REJOINING,
      });
    }
    throw new MusterError("conflict", "this server has neither founded nor joined a spanner", {
      hint: 'Run "muster spanner init", or "muster spanner bolt join".',
    });
  }

  /** A live bolt, for a server that is one itself. */
  require(reference: string): Bolt {
    this.requireLive();
    return this.roster.require(reference);
  }

  onChange(listener: () => void): void {
    this.#listeners.push(listener);
  }

  get hostname(): string {
    return hostOf(new URL(this.deps.addresses.api));
  }

  /** What this server says of itself now. It is the one in the roster, if that still holds. */
  card(): Card {
    const { identity, addresses, settings: { spanner }, clock } = this.deps;
    const pubkey = this.signer.publicKey;
    const last = this.roster.facts.cards.find((own) => own.pubkey === pubkey);
    const at = (serial: number): Card =>
      signed(this.signer, "card", {
        spanner_id: this.spannerId,
        pubkey,
        serial,
        bolt_id: spanner.bolt_id ?? idOfKey(pubkey),
        address: addresses.api,
        ca: identity.ca,
        patterns: spanner.patterns,
      });
    if (last && at(last.serial).signature === last.signature) return last;
    return at(Math.max(clock(), (last?.serial ?? 0) + 1));
  }

  admission(joiner: Pick<Admission, "pubkey" | "hostname" | "pattern_claims">): Admission {
    return signed(this.signer, "admission", {
      spanner_id: this.spannerId,
      ...joiner,
      admitted_at: timestamp(this.deps.clock()),
      admitted_by: this.signer.publicKey,
    });
  }

  revoke({ pubkey }: Bolt, actor: Actor): void {
    const { roster } = this.roster.facts;
    const revocation = signed(this.signer, "revocation", {
      spanner_id: this.spannerId,
      pubkey,
      revoked_at: timestamp(this.deps.clock()),
      revoked_by: this.signer.publicKey,
      keeps: roster.filter(({ admitted_by }) => admitted_by === pubkey).map(digestOf),
    });
    this.take({ revocations: [revocation] }, actor);
  }

  /** Merges facts, of which those that do not lead back to the founder are left out. */
  take(offered: Partial<Facts>, actor: Actor = SYSTEM): void {
    const before = this.roster;
    if (!before.anchor) return;
    const after = new Roster(merge(before.anchor, before.facts, { ...NO_FACTS, ...offered }));
    if (after.digest === before.digest) return;
    this.deps.db.write((tx) => {
      this.#save(tx, after);
      for (const bolt of after.bolts) {
        const change = changeOf(before.withKey(bolt.pubkey), bolt);
        if (change) tx.audit(actor, `spanner.bolt.${change}`, describe(bolt), about(bolt));
      }
    });
  }

  /** Starts on another roster, which must have this server as a live bolt. */
  begin(anchor: Anchor, facts: Facts, { actor, event }: { actor: Actor; event: string }): Bolt {
    const roster = new Roster(merge(anchor, NO_FACTS, facts));
    const own = roster.withKey(this.signer.publicKey);
    if (own?.status !== "live") {
      throw new MusterError("forbidden", "this server's row does not lead back to the founder");
    }
    this.deps.db.write((tx) => {
      this.#save(tx, roster);
      tx.audit(actor, event, `${anchor.spannerId}, as ${describe(own)}`, about(own));
    });
    return own;
  }

  #save(tx: Tx, roster: Roster): void {
    saveFacts(tx, roster.facts);
    tx.afterCommit(() => {
      this.roster = roster;
      for (const listener of this.#listeners) listener();
    });
  }
}

function changeOf(before: Bolt | undefined, after: Bolt): string | undefined {
  if (before?.status !== after.status) return after.status === "live" ? "admit" : "revoke";
  return describe(before) === describe(after) && before.ca === after.ca ? undefined : "change";
}

function describe({ bolt_id, address, hostname, patterns }: Bolt): string {
  return `${bolt_id} at ${address || hostname}, for ${patterns.join(", ")}`;
}

function about({ pubkey, bolt_id, admitted_by }: Bolt): object {
  return { pubkey, bolt_id, admitted_by };
}
