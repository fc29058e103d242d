import { api } from "../../../../contract/api.ts";
import {
  counterGossip,
  type Counters,
  type FleetSnapshot,
  fleetSnapshot,
} from "../../../../contract/spanner_exchange.ts";
import { type Clock, timestamp } from "../../../../lib/clock.ts";
import { SECOND } from "../../../../lib/duration.ts";
import { describeError, MusterError } from "../../../../lib/errors.ts";
import type { Log } from "../../../../lib/log.ts";
import { untilAborted } from "../../../../lib/shutdown.ts";
import { clip } from "../../../../lib/text.ts";
import { Bell } from "../../../../lib/timers.ts";
import type { Database } from "../../../platform/database/database.ts";
import { handle, type Handler } from "../../../platform/http/handler.ts";
import { Jobs } from "../../../platform/jobs.ts";
import type { Settings } from "../../../platform/settings/schema.ts";
import type { Channel } from "../channel.ts";
import type { Membership } from "../roster/membership.ts";
import type { Bolt } from "../roster/roster.ts";
import { isSignedBy, signed } from "../signatures.ts";
import type { Census } from "./census.ts";
import { Contact } from "./contact.ts";
import { multicast } from "./multicast.ts";

interface Deps {
  db: Database;
  membership: Membership;
  channel: Channel;
  census: Census;
  standby: boolean;
  settings: Pick<Settings, "spanner" | "server" | "tuning">;
  clock: Clock;
  log: Log;
}

/** Told of each whole snapshot that the regular pulls bring. */
type PullListener = (bolt: Bolt, snapshot: FleetSnapshot) => void | Promise<void>;

/** For what an operator is waiting for. */
export const PROMPT_MS = 4 * SECOND;
/** A bolt is missed after this many of its intervals. */
export const PATIENCE = 2.5;

/**
 * Keeps what is known of the other bolts fresh. Pulls alone carry everything. Multicast, and the
 * word that a bolt sends when it has news, only make them come sooner.
 */
export class Gossip {
  readonly #contacts = new Map<string, Contact>();
  readonly #listeners: PullListener[] = [];
  /** Under way, by bolt and kind, so that many readers make one request. */
  readonly #asking = new Map<string, Promise<void>>();
  readonly #onCounters: (() => void)[] = [];
  readonly #joined = new Bell();

  constructor(private readonly deps: Deps) {}

  contactOf({ pubkey }: Pick<Bolt, "pubkey">): Contact {
    let contact = this.#contacts.get(pubkey);
    if (!contact) this.#contacts.set(pubkey, contact = new Contact(this.deps.db, pubkey));
    return contact;
  }

  onPull(listener: PullListener): void {
    this.#listeners.push(listener);
  }

  /** Called whenever a bolt's counters have come, by any way. */
  onCounters(listener: () => void): void {
    this.#onCounters.push(listener);
  }

  /**
   * Tells bolts our news, and has them pull. One that does not answer catches up by itself. All also
   * pull from the `takers` of our envoys, or those envoys would be on none of the lists they hold.
   */
  async spread(
    bolts: Bolt[] = this.deps.membership.others,
    { pull = true, takers = [] }: { pull?: boolean; takers?: string[] } = {},
  ): Promise<void> {
    const { membership: { roster }, channel } = this.deps;
    const news = { datagram: this.#datagram(), pull, takers };
    const input = { ...roster.facts, ...news, withinMs: PROMPT_MS };
    this.#pullSoonFrom(takers);
    await Promise.allSettled(bolts.map((bolt) => channel.ask(bolt, api.tellBolt, input)));
  }

  /** Asks a bolt now. It never throws: a failure is noted on the contact. */
  refresh(bolt: Bolt, { countersOnly = false } = {}): Promise<void> {
    const key = `${bolt.pubkey} ${countersOnly}`;
    const asking = this.#asking.get(key) ??
      this.#noting(bolt, async () => {
        await this.#fetchFleet(bolt, { countersOnly, withinMs: PROMPT_MS });
        // So that a restart hides no envoy that has been shown.
        const contact = this.contactOf(bolt);
        if (countersOnly || !contact.hasOtherEnvoysThanSaved()) return;
        this.deps.db.write((tx) => contact.save(tx), { minor: true });
      }).finally(() => this.#asking.delete(key));
    this.#asking.set(key, asking);
    return asking;
  }

  async fetchRoster(bolt: Bolt, signal?: AbortSignal): Promise<void> {
    const { membership, channel } = this.deps;
    const answer = await channel.ask(bolt, api.rosterSnapshot, { signal });
    this.#requireSigned(bolt, "roster", answer);
    membership.take(api.rosterSnapshot.response.parse(answer));
  }

  routes(): Handler[] {
    const { membership, channel, census } = this.deps;
    return [
      handle(
        api.rosterSnapshot,
        () => this.#signed("roster", membership.roster.facts),
        // This is how one that was removed in its absence finds out.
        (arrival) => !!channel.callerOf(arrival, api.rosterSnapshot, { removed: true }),
      ),
      handle(api.fleetSnapshot, ({ query: { counters_only: brief } }) =>
        this.#signed("fleet", {
          counters: census.counters(),
          envoys: brief ? [] : census.envoys(),
          runs: brief ? [] : census.runs(),
        }), (arrival) => !!channel.callerOf(arrival, api.fleetSnapshot)),
      channel.serve(api.tellBolt, ({ body }, from) => {
        membership.take(body);
        this.#hear(body.datagram, "pull");
        if (body.pull || this.contactOf(from).problem) this.contactOf(from).pullSoon();
        this.#pullSoonFrom(body.takers);
        return {};
      }),
    ];
  }

  async run(signal: AbortSignal): Promise<void> {
    const { membership, log } = this.deps;
    const jobs = new Jobs("gossip with a bolt", log);
    const follow = (): void => {
      for (const { pubkey } of membership.others) {
        jobs.start(pubkey, (stop) => this.#follow(pubkey, stop));
      }
      if (membership.live) this.#joined.ring();
    };
    if (membership.live) membership.take({ cards: [membership.card()] });
    membership.onChange(follow);
    follow();
    await Promise.all([this.spread(), this.#multicast(signal), untilAborted(signal)]);
    await jobs.close();
  }

  #pullSoonFrom(pubkeys: string[]): void {
    for (const bolt of this.deps.membership.others) {
      if (pubkeys.includes(bolt.pubkey)) this.contactOf(bolt).pullSoon();
    }
  }

  async #follow(pubkey: string, signal: AbortSignal): Promise<void> {
    const { membership, settings, clock } = this.deps;
    const { tier1_interval: often, tier2_interval: seldom } = settings.spanner.snapshot;
    const contact = this.contactOf({ pubkey });
    const dueIn = (): number => {
      const { problem, pulledAt, counters } = contact;
      const regular = pulledAt + (problem ? Math.min(often, seldom) : seldom);
      // One whose datagrams have stopped is asked why.
      const missed = counters?.by === "multicast" && !problem && counters.at + PATIENCE * often;
      return Math.min(regular, missed || Infinity) - clock();
    };
    while (!signal.aborted) {
      const bolt = membership.others.find((own) => own.pubkey === pubkey);
      if (!bolt) return;
      if (dueIn() <= 0) await this.#pull(bolt, signal);
      await contact.bell.wait(Math.max(0, Math.min(dueIn(), often)), signal);
    }
  }

  async #pull(bolt: Bolt, signal: AbortSignal): Promise<void> {
    const { db, membership, clock } = this.deps;
    const contact = this.contactOf(bolt);
    contact.pulledAt = clock();
    await this.#noting(bolt, async () => {
      await this.fetchRoster(bolt, signal);
      await this.#fetchFleet(bolt, { signal });
    });
    if (signal.aborted || contact.problem || !membership.roster.isLive(bolt.pubkey)) return;
    db.write((tx) => contact.save(tx), { minor: true });
    // It cannot pull what it lacks if that is our new address.
    if (!membership.roster.digest.startsWith(contact.snapshot!.value.counters.roster)) {
      await this.spread([bolt], { pull: false });
    }
    for (const listener of this.#listeners) await listener(bolt, contact.snapshot!.value);
  }

  async #fetchFleet(
    bolt: Bolt,
    { countersOnly, ...how }: { countersOnly?: boolean; withinMs?: number; signal?: AbortSignal },
  ): Promise<void> {
    const { channel, clock } = this.deps;
    const [contact, began] = [this.contactOf(bolt), performance.now()];
    const at = clock();
    const answer = await channel.ask(bolt, api.fleetSnapshot, {
      counters_only: countersOnly,
      ...how,
    });
    contact.latencyMs = Math.round((performance.now() - began) * 10) / 10;
    this.#requireSigned(bolt, "fleet", answer);
    const value = fleetSnapshot.parse(answer);
    // Of two requests at once, the earlier may be answered last.
    if (!countersOnly && at >= (contact.snapshot?.at ?? 0)) contact.snapshot = { value, at };
    if (at < (contact.counters?.at ?? 0) && contact.counters!.at <= clock()) return;
    contact.counters = { value: value.counters, at, by: "pull", signedAt: value.generated_at };
    for (const listener of this.#onCounters) listener();
  }

  async #noting(bolt: Bolt, ask: () => Promise<void>): Promise<void> {
    const contact = this.contactOf(bolt);
    const problem = await ask().then(() => "", (error) => clip(describeError(error), 500));
    // One that has just been admitted refuses us until it has stored the roster.
    if (problem && !contact.problem && contact.counters) {
      this.deps.log.warn("a bolt does not answer", { bolt: bolt.bolt_id, error: problem });
    }
    contact.problem = problem;
  }

  async #multicast(signal: AbortSignal): Promise<void> {
    const { settings, log } = this.deps;
    if (!settings.spanner.transport.multicast) return;
    await this.#joined.wait(Infinity, signal);
    const hear = (text: string): void => this.#hear(text, "multicast");
    await multicast({ settings, say: () => this.#datagram(), hear, log }, signal);
  }

  #datagram(): string {
    return JSON.stringify(this.#signed("counters", { counters: this.deps.census.counters() }));
  }

  /** Takes a datagram, if a live bolt signed it just now and it is later than what we have. */
  #hear(text: string, by: "multicast" | "pull"): void {
    const { membership, settings, clock } = this.deps;
    let said: { pubkey: string; generated_at: string; counters: Counters };
    try {
      const raw = JSON.parse(text);
      const bolt = membership.others.find(({ pubkey }) => pubkey === raw.pubkey);
      if (!bolt) return;
      this.#requireSigned(bolt, "counters", raw);
      said = counterGossip.parse(raw);
    } catch {
      return; // Anybody may send to the group.
    }
    const [contact, at, { generated_at: signedAt, counters }] = [
      this.contactOf(said),
      clock(),
      said,
    ];
    if (Math.abs(at - Date.parse(signedAt)) > settings.tuning.signature_window) return;
    if (contact.counters && signedAt <= contact.counters.signedAt) return;
    if (counters.roster !== contact.snapshot?.value.counters.roster && by === "multicast") {
      contact.pullSoon();
    }
    contact.counters = { value: counters, at, by, signedAt };
    for (const listener of this.#onCounters) listener();
  }

  #signed<T extends object>(
    kind: "roster" | "fleet" | "counters",
    content: T,
  ): T & Pick<FleetSnapshot, "spanner_id" | "pubkey" | "generated_at" | "signature"> {
    const { membership, standby, clock } = this.deps;
    membership.requireOn();
    if (standby) throw new MusterError("unavailable", "that server is a standby");
    const { spannerId: spanner_id, signer } = membership;
    const heading = { spanner_id, pubkey: signer.publicKey, generated_at: timestamp(clock()) };
    return signed(signer, kind, { ...heading, ...content });
  }

  #requireSigned(
    { pubkey, bolt_id, spanner_id }: Bolt,
    kind: "roster" | "fleet" | "counters",
    answer: { spanner_id: string; signature: string },
  ): void {
    if (answer.spanner_id === spanner_id && isSignedBy(pubkey, kind, answer)) return;
    throw new MusterError("forbidden", `the answer is not signed by the key of ${bolt_id}`);
  }
}
