import type { AgentUpdate } from "../../../contract/agent_updates.ts";
import { UPDATE_DOCUMENT, type UpdateOutcome } from "../../../contract/releases.ts";
import { documentBody } from "../../../contract/signed_document.ts";
import { type Clock, timestamp } from "../../../lib/clock.ts";
import { MusterError } from "../../../lib/errors.ts";
import { count } from "../../../lib/text.ts";
import { type Actor, envoyActor } from "../../platform/caller.ts";
import type { Database, Tx } from "../../platform/database/database.ts";
import type { SigningKeys } from "../../platform/pki/signing_keys.ts";
import { type Envoy, isReachable, type Registry } from "../envoys/mod.ts";
import type { Link } from "../link/mod.ts";
import * as store from "./store.ts";

export interface StagingDeps {
  db: Database;
  envoys: Registry;
  link: Link;
  keys: SigningKeys;
  clock: Clock;
}

/** Takes an update through its hosts: one alone, then a batch at a time, until one fails. */
export class Staging {
  update: store.Update | undefined;

  constructor(private readonly deps: StagingDeps) {
    this.update = store.loadUpdate(deps.db);
  }

  begin(plan: Omit<store.Plan, "createdAt" | "operator">, hosts: Envoy[], actor: Actor): void {
    const { db, clock } = this.deps;
    if (this.update?.status === "running") {
      throw new MusterError("conflict", `the update of ${this.update.target} is still running`, {
        hint: 'Wait for it, or run "muster agent cancel".',
      });
    }
    const createdAt = Math.max(clock(), (this.update?.createdAt ?? 0) + 1);
    db.write((tx) => {
      const whole = { ...plan, createdAt, operator: actor.name };
      store.replaceUpdate(tx, whole, hosts.map(({ id }) => id));
      const summary = `${plan.target} (${count(hosts.length, "host")})`;
      tx.audit(actor, "agent.update", summary, { ...plan.order, target: plan.target });
      tx.afterCommit(() => this.update = store.loadUpdate(db));
    });
    this.advance();
  }

  /** Gives free places to hosts that can use them now, or ends the update. */
  advance(): void {
    const { db, envoys, clock } = this.deps;
    if (this.update?.status !== "running") return;
    const members = [...this.update.members.values()];
    const envoyOf = ({ envoy_id }: store.Member): Envoy => envoys.require(envoy_id);
    const those = (wanted: store.Member["status"]): store.Member[] =>
      members.filter((own) => own.status === wanted && envoyOf(own).revokedAt === null);
    const [waiting, updating] = [those("waiting"), those("updating")];
    if (waiting.length + updating.length === 0) {
      return db.write((tx) => this.end(tx, "complete", "it was revoked"));
    }
    // A host that had the build already has shown nothing about it.
    const proven = those("updated").some(({ reason }) => reason === "");
    const places = Math.max(0, (proven ? this.update.batch : 1) - updating.length);
    const next = waiting.filter((own) => isReachable(envoyOf(own), clock())).slice(0, places);
    if (next.length === 0) return;
    db.write((tx) => next.forEach((own) => this.#save(tx, { ...own, status: "updating" })));
    for (const own of next) this.remind(envoyOf(own));
  }

  isUpdating({ id }: Envoy): boolean {
    return this.update?.members.get(id)?.status === "updating";
  }

  /** Sends an envoy its order, if it has one. */
  remind(envoy: Envoy): void {
    if (!this.update || !this.isUpdating(envoy)) return;
    const { link, keys } = this.deps;
    const { createdAt: serial, order } = this.update;
    link.sessionOf(envoy.id)
      ?.sendDocument(keys.policy, { kind: UPDATE_DOCUMENT, serial, body: documentBody(order) });
  }

  hear(envoy: Envoy, { id, status, reason }: UpdateOutcome): void {
    if (this.update?.order.id !== id || !this.isUpdating(envoy)) return;
    this.deps.db.write((tx) => {
      this.#save(tx, { envoy_id: envoy.id, status, reason });
      const summary = reason ? `${envoy.hostname}: ${reason}` : envoy.hostname;
      const type = status === "failed" ? "agent.update_failed" : "agent.updated";
      tx.audit(envoyActor(envoy), type, summary, { id, envoy_id: envoy.id });
      if (status === "failed") this.end(tx, "halted", `${envoy.hostname} failed`);
    });
    this.advance();
  }

  /** Starts no more hosts. Those under way still report. */
  end(tx: Tx, status: AgentUpdate["status"], reason: string): void {
    if (this.update?.status !== "running") return;
    store.endUpdate(tx, status, reason);
    tx.afterCommit(() => this.update = store.loadUpdate(this.deps.db));
  }

  /** Like {@link end}, and orders that were sent are not sent again. */
  abandon(tx: Tx, reason: string): void {
    for (const own of this.update?.members.values() ?? []) {
      if (own.status === "updating") this.#save(tx, { ...own, status: "skipped", reason });
    }
    this.end(tx, "cancelled", reason);
  }

  view(): AgentUpdate | null {
    if (!this.update) return null;
    const { order: { id, releases }, status, target, operator, createdAt, members } = this.update;
    const hosts = [...members.values()].map(({ envoy_id, status, reason }) => {
      const envoy = this.deps.envoys.require(envoy_id);
      const away = status === "waiting" && !isReachable(envoy, this.deps.clock());
      return { hostname: envoy.hostname, status, reason: away ? AWAY : reason };
    });
    return { id, status, target, operator, created_at: timestamp(createdAt), releases, hosts };
  }

  #save(tx: Tx, member: store.Member): void {
    store.saveMember(tx, member);
    tx.afterCommit(() => this.update?.members.set(member.envoy_id, member));
  }
}

const AWAY = "not connected, paused or in maintenance";
