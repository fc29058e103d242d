import { z } from "zod/v4";
import {
  nameClaim,
  type Presence,
  presence,
  type PuddleCard,
} from "../../../contract/swarm_puddle.ts";
import { MINUTE, SECOND } from "../../../lib/duration.ts";
import { MusterError } from "../../../lib/errors.ts";
import { JsonFile } from "../../../lib/json_file.ts";
import { founderOf, isSoundCard } from "../../../swarm/identity.ts";
import { type Caller, forPeers, forPuddle, type Home } from "../verbs.ts";
import { type Parts, requireGrant } from "./parts.ts";

const OFFER_MS = 5 * MINUTE;

interface Offer {
  lookup: string;
  /** The node cannot open it: that takes the pair code, and then the passphrase. */
  sealed: string;
}

/** Which puddle each local user has shown that they hold. The keys never come here. */
export class Puddles {
  readonly #file = new JsonFile(
    "puddles.json",
    z.array(presence.extend({ home: z.string().optional() })),
  );
  readonly #names = new JsonFile("names.json", z.array(nameClaim));
  readonly #byUser = new Map((this.#file.readIfSound() ?? []).map((own) => [own.user, own]));
  readonly #attending = new Map<string, Set<object>>();
  readonly #offers = new Map<string, Offer>();

  constructor(private readonly parts: Parts) {
    const { local, remote, envoyId, hostname, changed } = parts;
    local.on(forPuddle.whoAmI, ({ subsystem }, asker) => {
      requireGrant(parts, asker, subsystem);
      return { envoyId, hostname, user: this.#userOf(asker) };
    });
    local.on(forPuddle.attend, (card, asker) => {
      const user = this.#userOf(asker);
      if (!isSoundCard(card, envoyId, user)) {
        throw new MusterError("forbidden", "that is not proof of a puddle");
      }
      this.#byUser.set(user, {
        ...card,
        user,
        updatedAt: Date.now(),
        unlocked: false,
        pairing: false,
      });
      this.#file.write([...this.#byUser.values()]);
      const sessions = this.#attending.get(user) ?? new Set();
      this.#attending.set(user, sessions.add(asker));
      asker.closed.addEventListener("abort", () => sessions.delete(asker) && changed());
      changed();
      return {};
    });
    local.on(forPuddle.offer, (offer, asker) => {
      const user = this.#userOf(asker);
      this.#offers.set(user, offer);
      setTimeout(() => this.#withdraw(offer), OFFER_MS);
      changed();
      return { expiresAt: Date.now() + OFFER_MS };
    });
    remote.on(forPeers.takeOffer, ({ lookup }) => this.#takeOffer(lookup));
    local.on(forPuddle.join, ({ from, lookup }, asker) => {
      this.#userOf(asker);
      if (from.toLowerCase() === hostname) return this.#takeOffer(lookup);
      const peer = parts.peers.all().find((own) => own.hostname === from.toLowerCase());
      if (!peer) throw new MusterError("notFound", `${from} is not in the swarm`);
      return parts.peers.line(peer).call(forPeers.takeOffer, { lookup }, {
        timeoutMs: 30 * SECOND,
      });
    });
    local.on(forPuddle.claims, async ({ name }) => {
      const map = await parts.server.askIfThere((api, signal) => api.puddleNames({ signal }));
      const claims = map ? Object.values(map.names).flat() : this.#names.readIfSound() ?? [];
      if (map) this.#names.write(claims);
      return { claims: claims.filter(({ body }) => body.name === name) };
    });
  }

  presences(): Presence[] {
    if (!this.parts.orders().open.includes("puddle")) return [];
    return [...this.#byUser.values()].map(({ home: _, ...own }) => ({
      ...own,
      unlocked: Boolean(this.#attending.get(own.user)?.size),
      pairing: this.#offers.has(own.user),
    }));
  }

  homes(): Home[] {
    return [...this.#byUser.values()].map(({ user, home }) => ({ user, home }));
  }

  /** What a user has last shown, if they have a puddle here. */
  cardOf(user: string): PuddleCard | undefined {
    const own = this.parts.orders().open.includes("puddle") ? this.#byUser.get(user) : undefined;
    return own && { key: own.key, chain: own.chain, claim: null, proof: own.proof };
  }

  /** The founding key of the caller's puddle. */
  founderFor(asker: Caller): string {
    const own = this.#byUser.get(this.#userOf(asker));
    if (own) return founderOf(own.key, own.chain);
    throw new MusterError("forbidden", "this envoy has not been shown your puddle", {
      hint: 'Run "muster-envoy puddle unlock".',
    });
  }

  /** Forgets the users who may no longer have a puddle here. */
  keepOnly(users: readonly string[]): void {
    const gone = [...this.#byUser.keys()].filter((user) => !users.includes(user));
    for (const user of gone) [this.#byUser, this.#offers].forEach((map) => map.delete(user));
    if (gone.length > 0) this.#file.write([...this.#byUser.values()]);
  }

  #userOf(asker: Caller): string {
    requireGrant(this.parts, asker, "puddle");
    return asker.user!;
  }

  #takeOffer(lookup: string): { sealed: string } {
    const offer = this.#offers.values().find((own) => own.lookup === lookup);
    if (!offer) {
      throw new MusterError("notFound", `${this.parts.hostname} has no offer under that code`, {
        hint: 'A code is good once, for five minutes. Run "muster-envoy puddle pair" there.',
      });
    }
    this.#withdraw(offer);
    return { sealed: offer.sealed };
  }

  #withdraw(offer: Offer): void {
    for (const [user, own] of this.#offers) if (own === offer) this.#offers.delete(user);
    this.parts.changed();
  }
}
