import { openDocument, type SignedDocument } from "../../contract/signed_document.ts";
import {
  TASK_DOCUMENT,
  type TaskOrder,
  taskOrder,
  type TaskOutcome,
  taskOutcomeNotice,
  taskResult,
  tasksCancelNotice,
  tasksRunningNotice,
} from "../../contract/task_orders.ts";
import type { Clock } from "../../lib/clock.ts";
import { HOUR, SECOND } from "../../lib/duration.ts";
import { describeError } from "../../lib/errors.ts";
import type { Log } from "../../lib/log.ts";
import { signalGroup } from "../../lib/process.ts";
import { groupsUnder } from "../../lib/process_family.ts";
import { clip } from "../../lib/text.ts";
import { sleep } from "../../lib/timers.ts";
import type { Link } from "../link/link.ts";
import type { Credentials } from "../state/credentials.ts";
import type { StateFolder } from "../state/folder.ts";
import type { Outbox } from "../state/outbox.ts";
import { birthOf } from "../state/running_commands.ts";
import { CANCELLED, runCommand, type Verdict } from "./command.ts";
import { Ledger, type Notes } from "./ledger.ts";
import { currentBootId, requestReboot } from "./reboot.ts";

interface Deps {
  state: StateFolder;
  credentials: Credentials;
  link: Link;
  outbox: Outbox;
  mask(text: string): string;
  clock: Clock;
  log: Log;
}

/** Gives no verdict when the order is to stay open for the next envoy. */
type Work = (signal: AbortSignal) => Promise<Verdict | undefined>;

const NOTHING = { reason: "", exitCode: null, stdout: "", stderr: "", truncated: false };

/** Carries out the server's orders, each at most once, beside whatever else the envoy is doing. */
export class TaskRunner {
  readonly #ledger: Ledger;
  readonly #active = new Map<string, { stop: AbortController; done: Promise<void> }>();
  #stopping = AbortSignal.abort();

  constructor(private readonly deps: Deps) {
    const { link } = deps;
    this.#ledger = new Ledger(deps.state.at("tasks"));
    link.onDocument(TASK_DOCUMENT, (document) => this.#take(document));
    link.onNotice(tasksCancelNotice, ({ ids }) => {
      for (const id of ids) this.#active.get(id)?.stop.abort(CANCELLED);
    });
    link.on("connected", () => {
      const ids = [...this.#active.keys()];
      if (ids.length > 0) link.notify(tasksRunningNotice, { ids });
    });
  }

  get busy(): boolean {
    return this.#active.size > 0;
  }

  /** Takes orders until `stopping`, then waits for their commands, which `killing` ends. */
  async run({ stopping, killing }: { stopping: AbortSignal; killing: AbortSignal }): Promise<void> {
    this.#stopping = stopping;
    killing.addEventListener("abort", () => this.#active.forEach(({ stop }) => stop.abort()));
    this.#tolerating("read the record of tasks", () => {
      for (const [id, notes] of this.#ledger.stillOpen()) {
        this.#begin(id, notes, (signal) => this.#inherit(id, notes, signal));
      }
    });
    for (; !stopping.aborted; await sleep(HOUR, stopping)) {
      this.#tolerating("prune the record of tasks", () => this.#ledger.prune(this.deps.clock()));
    }
    await Promise.all([...this.#active.values()].map(({ done }) => done));
  }

  /** An order that comes while we are stopping is sent again to the next envoy. */
  #take(document: SignedDocument): void {
    const { credentials: { identity, trust }, clock, log } = this.deps;
    const expected = { kind: TASK_DOCUMENT, envoyId: identity.envoyId, keys: trust.policy_keys };
    // Orders may overtake each other, so their expiry and the ledger stop a replay, not the serial.
    const order = taskOrder.parse(openDocument(document, { ...expected, leastSerial: 0 }).content);
    const { id, expiresAt } = order;
    if (this.#stopping.aborted || this.#ledger.has(id)) return;
    const startedAt = clock();
    const notes = { expiresAt, startedAt, deadline: startedAt + order.timeoutMs };
    try {
      this.#ledger.open(id, notes);
    } catch (error) {
      const reason = `it was not run, since the envoy could not record it: ${describeError(error)}`;
      return this.#report(id, {}, { status: "failed", reason });
    }
    log.info("running a task", { id, action: order.action });
    this.#begin(id, notes, (signal) => this.#carryOut(order, notes, signal));
  }

  #begin(id: string, notes: Notes, work: Work): void {
    const stop = new AbortController();
    const done = work(stop.signal)
      .catch((error): Verdict => ({ status: "failed", reason: describeError(error) }))
      .then((verdict) => {
        this.#active.delete(id);
        if (!verdict) return;
        this.#report(id, notes, verdict);
        this.#tolerating("record a task's end", () => this.#ledger.close(id));
      });
    this.#active.set(id, { stop, done });
  }

  async #carryOut(order: TaskOrder, notes: Notes, signal: AbortSignal): ReturnType<Work> {
    const { credentials, mask, clock } = this.deps;
    const { id, action } = order;
    if (clock() > order.expiresAt) {
      return { status: "offline", reason: "the order had expired when it arrived" };
    }
    if (action === "run") {
      const started = (pid: number): void => {
        const birth = birthOf(pid);
        if (birth) this.#ledger.note(id, { group: { pid, birth } });
      };
      return await runCommand(order, {
        hostname: credentials.identity.hostname,
        signal,
        started,
        mask,
      });
    }
    if (action !== "reboot") throw new Error(`this envoy is too old to "${clip(action, 64)}"`);
    if (!this.#ledger.note(id, { bootId: await currentBootId(signal) }, { durable: true })) {
      throw new Error("the envoy could not record the present boot");
    }
    await requestReboot(signal).catch(async (error) => {
      // A system that is going down may end the very program that asked for it.
      await sleep(2 * SECOND, this.#stopping);
      if (!this.#stopping.aborted) throw error;
    });
    return await this.#awaitReboot(notes, signal);
  }

  /** An order that the last envoy took, and did not see to its end. */
  async #inherit(id: string, notes: Notes, signal: AbortSignal): ReturnType<Work> {
    const { bootId, group, deadline = 0 } = notes;
    if (bootId !== undefined) {
      const rebooted = await currentBootId(signal) !== bootId;
      return rebooted
        ? { status: "complete", exitCode: 0 }
        : await this.#awaitReboot(notes, signal);
    }
    const lost: Verdict = { status: "lost", reason: "the envoy restarted while it ran" };
    const alive = (): boolean => group !== undefined && birthOf(group.pid) === group.birth;
    if (!alive()) return lost;
    // It may be the upgrade that restarted us, so it goes on, but no longer than it was allowed.
    this.#report(id, notes, lost);
    for (; alive(); await sleep(SECOND / 4, this.#stopping)) {
      if (this.#stopping.aborted) return undefined;
      if (!signal.aborted && this.deps.clock() <= deadline) continue;
      for (const own of groupsUnder(group!.pid)) signalGroup(own, "SIGKILL");
    }
    return lost;
  }

  async #awaitReboot({ deadline = 0 }: Notes, signal: AbortSignal): ReturnType<Work> {
    await sleep(deadline - this.deps.clock(), AbortSignal.any([signal, this.#stopping]));
    if (this.#stopping.aborted) return undefined;
    return signal.aborted
      ? { status: "cancelled", reason: "the host may still reboot" }
      : { status: "timeout", reason: "the host did not reboot" };
  }

  #report(id: string, { startedAt }: Notes, verdict: Verdict): void {
    const { link, outbox, mask, clock, log } = this.deps;
    const durationMs = Math.max(0, Math.round(clock() - (startedAt ?? clock())));
    const reason = clip(mask(verdict.reason ?? ""), 1000);
    const outcome: TaskOutcome = { id, ...NOTHING, durationMs, ...verdict, reason };
    log.info("a task ended", { id, status: outcome.status });
    try {
      outbox.add(taskResult, outcome);
      link.sendResults();
    } catch (error) {
      log.warn("could not keep a task's result; sending it once", { id, error });
      link.notify(taskOutcomeNotice, outcome);
    }
  }

  #tolerating(what: string, work: () => void): void {
    try {
      work();
    } catch (error) {
      this.deps.log.warn(`could not ${what}`, { error });
    }
  }
}
