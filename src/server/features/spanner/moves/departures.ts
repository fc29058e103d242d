import { api } from "../../../../contract/api.ts";
import { MOVE_DOCUMENT, type MoveOrder } from "../../../../contract/moves.ts";
import {
  documentBody,
  fromStored,
  signDocument,
  toStored,
} from "../../../../contract/signed_document.ts";
import type { Move } from "../../../../contract/spanner.ts";
import type { Dossier, FleetSnapshot, Verdict } from "../../../../contract/spanner_exchange.ts";
import { MIB } from "../../../../lib/bytes.ts";
import type { Clock } from "../../../../lib/clock.ts";
import { describeError } from "../../../../lib/errors.ts";
import { SerialQueue } from "../../../../lib/serial_queue.ts";
import { type Actor, SYSTEM } from "../../../platform/caller.ts";
import type { Database, Tx } from "../../../platform/database/database.ts";
import type { SigningKeys } from "../../../platform/pki/signing_keys.ts";
import type { Config } from "../../config/mod.ts";
import type { Envoy, Registry } from "../../envoys/mod.ts";
import type { Link } from "../../link/mod.ts";
import type { TraitTransfer } from "../../traits/mod.ts";
import type { Channel } from "../channel.ts";
import type { Membership } from "../roster/membership.ts";
import type { Bolt } from "../roster/roster.ts";
import type { Entry, MoveBook } from "./book.ts";

export interface DepartureDeps {
  db: Database;
  envoys: Registry;
  link: Link;
  traits: TraitTransfer;
  config: Pick<Config, "needsOf">;
  keys: SigningKeys;
  membership: Membership;
  channel: Channel;
  book: MoveBook;
  clock: Clock;
}

type Outcome = Pick<Move, "status" | "reason">;

const BATCH = { envoys: 50, bytes: 4 * MIB };

/**
 * The giving side of a move. The new bolt vets the envoy, and stores nothing. One commit here then
 * decides the move, and from it on this bolt serves the envoy no more. The new bolt is told until
 * it answers, and only its refusal, or its removal, brings the envoy back.
 */
export class Departures {
  readonly #queues = new Map<string, SerialQueue>();

  constructor(private readonly deps: DepartureDeps) {
    deps.link.ordersFor = ({ id }) => deps.book.settledOrdersOf(id).map(fromStored);
  }

  /** Moves envoys to one bolt. Once that has failed to answer, the rest stay. */
  send(chosen: Envoy[], to: Bolt, actor: Actor): Promise<Move[]> {
    const from_bolt_id = this.deps.membership.requireLive().bolt_id;
    return this.#queueOf(to.pubkey).run(async () => {
      const moves: Move[] = chosen.map(({ id, hostname, connected }) => ({
        ...{ envoy_id: id, hostname, from_bolt_id, to_bolt_id: to.bolt_id, connected },
        ...{ status: "refused", reason: "" },
      }));
      const outcomes = new Map<string, Outcome>();
      let failure = "";
      try {
        for (let start = 0; start < chosen.length; start += BATCH.envoys) {
          await this.#decide(chosen.slice(start, start + BATCH.envoys), to, { actor, outcomes });
          await this.#handOver(to, outcomes);
        }
      } catch (error) {
        failure = describeError(error);
      }
      return moves.map((move) => {
        const { status, reason } = outcomes.get(move.envoy_id) ?? move;
        const cutShort = status === "pending" || !outcomes.has(move.envoy_id);
        return { ...move, status, reason: cutShort ? failure : reason };
      });
    });
  }

  /** Completes the moves to a bolt that were cut short. Says whether there were any. */
  resume(to: Bolt): Promise<boolean> {
    return this.#queueOf(to.pubkey).run(async () => {
      const outcomes = new Map<string, Outcome>();
      await this.#handOver(to, outcomes).catch(
        () => {/* After the next pull, it is tried again. */},
      );
      return outcomes.size > 0;
    });
  }

  /** Takes back those that were on their way to a bolt which has been removed. */
  recall(): void {
    const { db, membership, book } = this.deps;
    for (const entry of book.leaving().filter(({ to }) => !membership.roster.isLive(to))) {
      db.write((tx) => this.#takeBack(tx, entry, "the new bolt was removed"));
    }
  }

  /** Gives up those that another bolt has had since, as after this one was restored from a backup. */
  concede(to: Bolt, { envoys: listed }: FleetSnapshot): void {
    const { db, envoys, book, clock } = this.deps;
    for (const { id, move_serial: serial, moving_to } of listed) {
      const envoy = envoys.withId(id);
      if (moving_to || envoy?.revokedAt !== null || serial <= (book.of(id)?.serial ?? 0)) continue;
      db.write((tx) => {
        envoys.release(tx, envoy, { to: to.bolt_id, now: clock() });
        book.note(tx, { envoyId: id, serial, stage: "left", to: to.pubkey });
        const summary = `${envoy.hostname} to ${to.bolt_id}, which already had it`;
        tx.audit(SYSTEM, "spanner.envoy.leave", summary, { envoy_id: id, serial });
      });
    }
  }

  async #decide(
    batch: Envoy[],
    to: Bolt,
    { actor, outcomes }: { actor: Actor; outcomes: Map<string, Outcome> },
  ): Promise<void> {
    const { db, config, membership, channel } = this.deps;
    const prospects = batch.map(({ id, hostname, publicKey: public_key }) => (
      { id, hostname, public_key, ...config.needsOf(hostname) ?? { matched: false, secrets: [] } }
    ));
    const answer = await channel.ask(to, api.vetEnvoys, { envoys: prospects });
    const { verdicts } = api.vetEnvoys.response.parse(answer);
    const decide = (tx: Tx, envoy: Envoy, verdict: Verdict): Outcome => {
      if ("refusal" in verdict) return refused(to, verdict.refusal);
      if (!membership.roster.isLive(to.pubkey)) return refused(to, "it was removed");
      if (envoy.revokedAt !== null) return { status: "refused", reason: "it has gone meanwhile" };
      this.#release(tx, envoy, { to, order: verdict.order, actor });
      return { status: "pending", reason: verdict.warning };
    };
    const decided = db.write((tx) => batch.map((own, index) => decide(tx, own, verdicts[index]!)));
    batch.forEach(({ id }, index) => outcomes.set(id, decided[index]!));
  }

  #release(
    tx: Tx,
    envoy: Envoy,
    { to, order, actor }: { to: Bolt; order: MoveOrder; actor: Actor },
  ): void {
    const { envoys, keys, book, clock } = this.deps;
    const [envoyId, now] = [envoy.id, clock()];
    // A time, so that a move made after restoring an old backup is still the newest.
    const serial = Math.max(now, (book.of(envoyId)?.serial ?? 0) + 1);
    const heading = { kind: MOVE_DOCUMENT, envoyId, serial };
    const signed = toStored(signDocument(keys.trust, heading, documentBody(order)));
    envoys.release(tx, envoy, { to: to.bolt_id, now });
    const entry: Entry = { envoyId, serial, stage: "leaving", to: to.pubkey };
    book.note(tx, entry, [...book.ordersOf(envoyId), signed]);
    const summary = `${envoy.hostname} to ${to.bolt_id}`;
    tx.audit(actor, "spanner.envoy.leave", summary, { envoy_id: envoyId, serial });
  }

  async #handOver(to: Bolt, outcomes: Map<string, Outcome>): Promise<void> {
    const { db, channel, book } = this.deps;
    for (let batch; (batch = this.#nextBatch(to)).length > 0;) {
      const answer = await channel.ask(to, api.takeEnvoys, { envoys: batch });
      const { refusals } = api.takeEnvoys.response.parse(answer);
      if (refusals.length !== batch.length) throw new Error("its answer leaves envoys out");
      const dossiers = batch;
      db.write((tx) =>
        dossiers.forEach(({ id, serial }, index) => {
          const [entry, refusal] = [book.of(id)!, refusals[index]];
          // Meanwhile it may have been recalled, or have come back.
          if (entry.stage !== "leaving" || entry.serial !== serial) return;
          if (refusal) this.#takeBack(tx, entry, refusal);
          else book.note(tx, { ...entry, stage: "left" });
          const moved: Outcome = { status: "moved", reason: outcomes.get(id)?.reason ?? "" };
          tx.afterCommit(() => outcomes.set(id, refusal ? refused(to, refusal) : moved));
        })
      );
    }
  }

  #nextBatch(to: Bolt): Dossier[] {
    const batch: Dossier[] = [];
    let bytes = 0;
    for (const entry of this.deps.book.leaving().filter((own) => own.to === to.pubkey)) {
      if (batch.length === BATCH.envoys || bytes > BATCH.bytes) break;
      batch.push(this.#dossierOf(entry));
      bytes += JSON.stringify(batch.at(-1)).length;
    }
    return batch;
  }

  #dossierOf({ envoyId: id, serial }: Entry): Dossier {
    const { envoys, traits, book } = this.deps;
    const envoy = envoys.require(id);
    const { ip, agentVersion, tags, maintenanceUntil, updateSerial, pause, holderClaim, lastRun } =
      envoy;
    return {
      id,
      serial,
      hostname: envoy.hostname,
      public_key: envoy.publicKey,
      orders: book.ordersOf(id),
      enrolled_at: envoy.enrolledAt,
      last_seen: envoy.lastSeen,
      last_run_at: envoy.lastRunAt,
      state: {
        ip,
        agentVersion,
        tags,
        maintenanceUntil,
        updateSerial,
        pause,
        holderClaim,
        lastRun,
      },
      traits: traits.pack(id),
    };
  }

  #takeBack(tx: Tx, entry: Entry, reason: string): void {
    const { envoys, book } = this.deps;
    const envoy = envoys.require(entry.envoyId);
    const orders = book.ordersOf(envoy.id).slice(0, -1);
    envoys.welcome(tx, envoy);
    book.note(tx, { ...entry, stage: orders.length > 0 ? "expected" : "here", to: "" }, orders);
    const summary = `${envoy.hostname} stays, because ${reason}`;
    tx.audit(SYSTEM, "spanner.envoy.stay", summary, { envoy_id: envoy.id });
  }

  #queueOf(pubkey: string): SerialQueue {
    if (!this.#queues.has(pubkey)) this.#queues.set(pubkey, new SerialQueue());
    return this.#queues.get(pubkey)!;
  }
}

function refused({ bolt_id }: Bolt, why: string): Outcome {
  return { status: "refused", reason: `the bolt ${bolt_id} refuses, because ${why}` };
}
