import { documentBody } from "../../../contract/signed_document.ts";
import { TASK_DOCUMENT, type TaskOrder } from "../../../contract/task_orders.ts";
import { isOpen } from "../../../contract/tasks.ts";
import type { Clock } from "../../../lib/clock.ts";
import { SECOND } from "../../../lib/duration.ts";
import type { Signer } from "../../../lib/signing.ts";
import { Bell, nextTurn } from "../../../lib/timers.ts";
import type { Watchers } from "../../../lib/watchers.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import { convergenceOf, type Registry } from "../envoys/mod.ts";
import type { Link, Session } from "../link/mod.ts";
import { hasTooManyFailures, type Run } from "./run.ts";
import { countsOf } from "./run_store.ts";
import {
  type Ending,
  endTarget,
  markDispatched,
  type StoredTarget,
  targetsOfBatch,
} from "./target_store.ts";

export interface BatchDeps {
  db: Database;
  envoys: Registry;
  link: Link;
  signer: Signer;
  watchers: Watchers;
  settings: Pick<Settings, "checkin">;
  clock: Clock;
}

/** An order can be started until its timeout has passed, and for at least this long. */
const LEAST_VALID_MS = 10 * SECOND;
/** How long after its timeout we wait for a result. Longer than an order is valid. */
const ANSWER_MS = 15 * SECOND;
/** Deadlines are looked at no more often than this, since each look is at every target. */
const SWEEP_MS = 250;
/** Targets to a transaction, and so to a sync of the disk and a turn of the main thread. */
const SLICE = 200;

interface Awaited {
  target: StoredTarget;
  deadline: number;
}

/** Gets one batch's orders to its envoys, and waits until each target has ended. */
export class Batch {
  readonly #awaited = new Map<string, Awaited>();
  /** The envoys to send to, if they are connected. */
  readonly #due = new Set<string>();
  readonly #bell = new Bell();
  #sweepAt = 0;
  #halted = false;

  /** Nobody is given up on before `patientUntil`, since envoys take a while to find a new server. */
  constructor(private readonly deps: BatchDeps, private readonly run: Run, patientUntil: number) {
    const moment = { now: deps.clock(), intervalMs: deps.settings.checkin.interval };
    for (const target of targetsOfBatch(deps.db, run)) {
      if (!isOpen(target.status)) continue;
      const offline = convergenceOf(deps.envoys.require(target.envoy_id), moment) === "offline";
      const deadline = target.dispatched_at === null
        ? run.batch_opened_at + (offline ? 0 : this.#timeoutMs)
        : target.dispatched_at + this.#timeoutMs + ANSWER_MS;
      this.#awaited.set(target.envoy_id, { target, deadline: Math.max(deadline, patientUntil) });
      this.#due.add(target.envoy_id);
    }
  }

  /** An order that was sent before is sent again, since the last stream may have lost it. */
  connected(envoyId: string): void {
    if (!this.#awaited.has(envoyId)) return;
    this.#due.add(envoyId);
    this.#bell.ring();
  }

  answered(envoyId: string): void {
    if (this.#awaited.delete(envoyId)) this.#bell.ring();
  }

  /** Leaves targets pending only if the run has had too many failures to start them. */
  async finish(signal: AbortSignal): Promise<void> {
    const { clock } = this.deps;
    while (!signal.aborted) {
      this.#haltIfFailing();
      if (this.#awaited.size === 0) return;
      if (this.#due.size > 0) {
        this.#sendSome();
        if (this.#due.size > 0) await nextTurn();
      } else if (clock() >= this.#sweepAt) this.#sweep();
      else await this.#bell.wait(this.#sweepAt - clock(), signal);
    }
  }

  get #timeoutMs(): number {
    return this.run.plan.timeoutSecs * SECOND;
  }

  #haltIfFailing(): void {
    const { run, deps: { db } } = this;
    if (this.#halted || !run.plan.maxFailures || !hasTooManyFailures(run, countsOf(db, run))) {
      return;
    }
    this.#halted = true;
    for (const [id, { target }] of this.#awaited) {
      if (target.dispatched_at === null) this.#awaited.delete(id);
    }
  }

  /** A target is on disk as dispatched before its order leaves, so a crash never forgets one. */
  #sendSome(): void {
    const { db, link, watchers, clock } = this.deps;
    const now = clock();
    const slice = [...this.#due.values().take(SLICE)].flatMap((id) => {
      this.#due.delete(id);
      const [awaited, session] = [this.#awaited.get(id), link.sessionOf(id)];
      return awaited && session ? [{ awaited, session }] : [];
    });
    const fresh = slice.filter(({ awaited }) => awaited.target.dispatched_at === null);
    if (fresh.length > 0) {
      db.write((tx) => fresh.forEach(({ awaited }) => markDispatched(tx, awaited.target, now)));
      watchers.changed(this.run.id);
    }
    for (const { awaited, session } of slice) {
      const dispatchedAt = awaited.target.dispatched_at ??= now;
      const expiresAt = dispatchedAt + Math.max(this.#timeoutMs, LEAST_VALID_MS);
      const answerBy = Math.min(now, expiresAt) + this.#timeoutMs + ANSWER_MS;
      awaited.deadline = Math.max(awaited.deadline, answerBy);
      this.#send(session, awaited.target, expiresAt);
    }
  }

  #send(session: Session, target: StoredTarget, expiresAt: number): void {
    const { id, plan } = this.run;
    const command = target.command ?? plan.command;
    const order: TaskOrder = {
      id,
      action: plan.action,
      command,
      posixOnly: plan.rendered && /'\\''|[‘’‚‛]/.test(command),
      timeoutMs: this.#timeoutMs,
      nice: plan.nice,
      expiresAt: expiresAt + session.clockOffsetMs,
    };
    const document = {
      kind: TASK_DOCUMENT,
      serial: target.dispatched_at!,
      body: documentBody(order),
    };
    session.sendDocument(this.deps.signer, document);
  }

  #sweep(): void {
    const { db, watchers, clock } = this.deps;
    const now = clock();
    const overdue: StoredTarget[] = [];
    let earliest = Infinity;
    for (const { target, deadline } of this.#awaited.values()) {
      if (deadline <= now) overdue.push(target);
      else earliest = Math.min(earliest, deadline);
    }
    this.#sweepAt = Math.max(earliest, now + SWEEP_MS);
    if (overdue.length === 0) return;
    db.write((tx) => overdue.forEach((target) => endTarget(tx, target, this.#presume(target))));
    for (const { envoy_id } of overdue) this.#awaited.delete(envoy_id);
    watchers.changed(this.run.id);
  }

  #presume({ dispatched_at }: StoredTarget): Ending {
    if (dispatched_at === null) return { status: "offline", reason: "it was not connected" };
    return this.run.plan.action === "reboot"
      ? { status: "timeout", reason: "the host has not come back" }
      : { status: "lost", reason: "the envoy has not answered; the command may have run" };
  }
}
