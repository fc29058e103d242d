/** The one place that wires an envoy's parts together. */
import { isDeepStrictEqual } from "node:util";
import { conditionNotice, type Directives } from "../contract/envoys.ts";
import type { RunReport } from "../contract/runs.ts";
import { traitsNotice, traitsWantedNotice } from "../contract/traits.ts";
import { removePartials } from "../lib/atomic_file.ts";
import type { Clock } from "../lib/clock.ts";
import { SECOND } from "../lib/duration.ts";
import { MusterError, STATUS } from "../lib/errors.ts";
import type { Log } from "../lib/log.ts";
import { untilAborted } from "../lib/shutdown.ts";
import { settlesWithin, sleep } from "../lib/timers.ts";
import { answerTheServer } from "./answers.ts";
import { Contact } from "./contact.ts";
import { Books } from "./converge/books.ts";
import { Converger, type Drift } from "./converge/converger.ts";
import { changedAnything, changedIds } from "./converge/report.ts";
import { Scheduler } from "./converge/scheduler.ts";
import { Link } from "./link/link.ts";
import { takeCertificates } from "./link/renewal.ts";
import { heedLocalCommands } from "./local_commands.ts";
import { type HeldPolicy, PolicyKeeper } from "./policy_keeper.ts";
import { RebootTurns } from "./reboots/turns.ts";
import { Undo } from "./snapshots/undo.ts";
import { ContentStore } from "./state/content_store.ts";
import { Credentials } from "./state/credentials.ts";
import type { StateFolder } from "./state/folder.ts";
import { Outbox } from "./state/outbox.ts";
import { RunningCommands } from "./state/running_commands.ts";
import { SECURITY_GROUP, securityCollector } from "./scans/results.ts";
import { keepScanning } from "./scans/schedule.ts";
import { offerRemoteAccess } from "./scrier/mod.ts";
import { type Listening, Swarm } from "./swarm/mod.ts";
import { answerQueries } from "./tasks/query.ts";
import { TaskRunner } from "./tasks/runner.ts";
import { groupsUsedBy, type Selection } from "./traits/collect.ts";
import { followScripts } from "./traits/custom_scripts.ts";
import { TraitKeeper } from "./traits/keeper.ts";

/** At start-up, a short wait for news of maintenance or a newer policy, before the cached one runs. */
const FIRST_CONTACT_MS = 3 * SECOND;
/** At start-up, how long the link waits for the traits that are quick to collect. */
const FIRST_TRAITS_MS = SECOND;
/** When told to stop, how long a command that is under way may go on. */
const DRAIN_MS = 20 * SECOND;

/** An enrolled envoy. Its process must hold the state folder's lock. */
export class Agent {
  readonly link: Link;
  readonly contact: Contact;
  readonly policies: PolicyKeeper;
  readonly outbox: Outbox;
  readonly credentials: Credentials;
  readonly #commands: RunningCommands;
  readonly #content: ContentStore;
  readonly #converger: Converger;
  readonly #scheduler: Scheduler;
  /** The first answer to a check-in, or the first reason that there was none. */
  readonly #firstContact = Promise.withResolvers<MusterError | undefined>();
  readonly #stopping = new AbortController();
  readonly #killing = new AbortController();
  readonly #traits: TraitKeeper;
  readonly #reboots: RebootTurns;
  readonly #tasks: TaskRunner;
  readonly #swarm: Swarm;
  readonly #groupsUsed = new WeakMap<HeldPolicy, Selection>();
  /** Whether it stays running, and so has time to collect traits between runs. */
  #resident = false;
  #inForce: string;
  #told: { condition?: unknown; status?: unknown } = {};

  constructor(
    readonly state: StateFolder,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {
    const identity = state.requireIdentity();
    if (identity.revoked) {
      throw new MusterError("gone", `the certificate of ${identity.hostname} has been revoked`, {
        hint: "To manage this host again, enrol it with a new token.",
      });
    }
    removePartials(state.path);
    this.#commands = new RunningCommands(state, log);
    const traits = this.#traits = new TraitKeeper({ clock });
    const credentials = this.credentials = new Credentials(
      identity,
      (own) => state.identity.write(own),
    );
    const contact = this.contact = new Contact({ state, clock, log });
    const outbox = this.outbox = new Outbox(state.at("outbox"));
    const content = this.#content = new ContentStore(state.at("content"));
    const timings = (): Directives => contact.directives;
    const checkIn = () => ({
      policyHash: this.policies.fromThisServer?.hash ?? "",
      lookupsHash: this.policies.fromThisServer?.inputs.lookupsHash ?? "",
      traitsHash: traits.hash,
      lastRunAt: Date.parse(this.#converger.lastRun?.finished_at ?? "") || 0,
    });
    const link = this.link = new Link({ credentials, outbox, timings, checkIn, clock, log });
    const changed = (): void => this.#policyChanged();
    const policies = new PolicyKeeper({ state, credentials, content, link, log, changed });
    [this.policies, this.#inForce] = [policies, nameOf(policies.held)];
    const mayChange = (): boolean => !this.#stopping.signal.aborted && !contact.hold();
    const books = new Books(state, identity.hostname, () => policies.masker);
    const mask = (text: string): string => policies.masker.mask(text);
    const undo = new Undo({
      state,
      mask,
      era: () => `${policies.held?.hash} ${timings().updateSerial}`,
      retentionMs: () => timings().retentionMs,
      clock,
      log,
    });
    const parts = { state, credentials, link, content, books, undo, policies, outbox, clock, log };
    this.#converger = new Converger({ ...parts, mayChange });
    this.#scheduler = new Scheduler({
      converge: async (trigger, drift) => changedIds(await this.converge(trigger, drift)),
      watched: () => this.#converger.watched,
      hold: () => contact.hold(),
      timings,
      clock,
      log,
    });
    this.#tasks = new TaskRunner({ ...parts, mask });
    const swarm = this.#swarm = new Swarm({
      ...parts,
      policy: () => policies.held?.policy,
      hold: () => contact.hold()?.message,
    });
    answerQueries(link, traits, () => policies.masker);
    offerRemoteAccess({ ...parts, mask, stopping: this.#stopping.signal });
    answerTheServer({
      ...parts,
      mask,
      converger: this.#converger,
      traitsFor: async (policy) => (await traits.current(groupsUsedBy(policy))).traits,
      facilities: () => ({ streamEdit: timings().streamEdit, swarm }),
      hold: () => contact.hold(),
      restored: () => void this.#scheduler.request("restore"),
      stopping: this.#stopping.signal,
    });

    this.#reboots = new RebootTurns({ state, link, mayChange, signal: this.#killing.signal, log });
    traits.replace(SECURITY_GROUP, securityCollector(state));
    takeCertificates(parts);
    followScripts({ state, credentials, link, traits });
    contact.follow(link, (before) => this.#contactChanged(before));
    link.onNotice(traitsWantedNotice, ({ have }) => {
      const update = traits.updateFor(have);
      link.notify(traitsNotice, { ...update, changed: policies.masker.maskAll(update.changed) });
    });
    link.on("connected", () => this.#told.condition = undefined);
    link.on("answered", () => this.#firstContact.resolve(undefined));
    link.on("lost", (reason) => this.#firstContact.resolve(reason));
  }

  /** Keeps the host converged until `signal` aborts. Throws if the envoy is revoked. */
  run(signal: AbortSignal, listening: Listening): Promise<void> {
    this.#resident = true;
    const swarm = this.#swarm.run(listening, this.#stopping.signal);
    const tasks = this.#tasks.run({
      stopping: this.#stopping.signal,
      killing: this.#killing.signal,
    });
    return this.whileLinked(signal, async (stopping) => {
      await settlesWithin(
        Promise.race([this.upToDate(), untilAborted(stopping)]),
        FIRST_CONTACT_MS,
      );
      await Promise.all([
        tasks,
        swarm,
        this.#scheduler.run(stopping),
        heedLocalCommands({
          state: this.state,
          pauseChanged: () => this.#pauseChanged(),
          runNow: () => this.#scheduler.request("forced"),
        }, stopping),
        this.#traits.keepFresh(stopping, () => this.link.checkInNow()),
        keepScanning({ state: this.state, clock: this.clock, log: this.log }, stopping),
      ]);
    });
  }

  /** Waits until no run and no task is under way, so that stopping would cut nothing short. */
  async untilIdle(signal: AbortSignal): Promise<void> {
    while (!signal.aborted && (this.#scheduler.busy || this.#tasks.busy)) await sleep(100, signal);
  }

  /** Does `work` with the link running. `work` is told to stop on `signal`, or on revocation. */
  async whileLinked<T>(
    signal: AbortSignal,
    work: (stopping: AbortSignal) => Promise<T>,
  ): Promise<T> {
    using _policies = this.policies;
    using _commands = this.#commands;
    await settlesWithin(this.#traits.current(this.#traits.quickGroups), FIRST_TRAITS_MS);
    const unlink = new AbortController();
    let revocation: unknown;
    const linked = this.link.run(unlink.signal).catch((error) => (revocation = error));
    void Promise.race([linked, untilAborted(signal)]).then(async () => {
      this.#stopping.abort();
      this.#traits.stop();
      await sleep(DRAIN_MS, unlink.signal);
      this.#killing.abort();
    });
    const outcome = work(this.#stopping.signal);
    await Promise.allSettled([outcome]);
    await this.#reboots.settled();
    unlink.abort();
    await linked;
    this.contact.save();
    this.state.liveStatus.remove();
    if (!(revocation instanceof MusterError && revocation.status === STATUS.gone)) {
      if (revocation) throw revocation;
      return outcome;
    }
    this.credentials.markRevoked();
    this.state.policy.remove();
    this.#content.keepOnly([]);
    throw revocation;
  }

  /** Waits for the server's first word and any policy that came with it. Gives why there was none. */
  async upToDate(): Promise<MusterError | undefined> {
    const failure = await this.#firstContact.promise;
    await this.policies.settled();
    return failure;
  }

  /** Runs the policy in force, if there is one, and sends the report on its way. */
  async converge(trigger: string, drift?: Drift): Promise<RunReport | undefined> {
    await this.#commands.outwaitInherited(this.#stopping.signal);
    const { held } = this.policies;
    if (!held || this.#stopping.signal.aborted) return undefined;
    const groups = this.#groupsUsed.get(held) ?? groupsUsedBy(held.policy);
    const repair = drift?.only && this.#groupsUsed.has(held);
    const traits = repair ? this.#traits.held(groups) : await this.#traits.current(groups);
    this.#groupsUsed.set(held, groups);
    // Stopping ends the collectors, and a run on what they left would fail for no reason.
    if (this.#stopping.signal.aborted) return undefined;
    const signal = this.#killing.signal;
    const report = await this.#reboots.around(() =>
      this.#converger.run({
        trigger,
        held,
        traits,
        drift,
        facilities: {
          streamEdit: this.contact.directives.streamEdit,
          reboots: this.#reboots,
          swarm: this.#swarm,
        },
        signal,
      })
    );
    this.link.sendResults();
    this.#swarm.reconsider();
    if (report) void this.policies.tendContent();
    if (report && changedAnything(report)) this.#traits.hasten();
    if (report && !this.#resident) await this.#traits.current(this.#traits.cheapGroups);
    return report;
  }

  #policyChanged(): void {
    this.#tell();
    if (nameOf(this.policies.held) === this.#inForce) return;
    this.#inForce = nameOf(this.policies.held);
    void this.#scheduler.request("policy");
  }

  #contactChanged(before: Directives): void {
    const { updateSerial, checkInMs } = this.contact.directives;
    if (updateSerial !== before.updateSerial) void this.#scheduler.request("forced");
    if (updateSerial !== before.updateSerial || checkInMs !== before.checkInMs) {
      this.link.checkInNow();
    }
    this.#scheduler.reconsider();
    this.#tell();
  }

  #pauseChanged(): void {
    this.#scheduler.reconsider();
    this.#tell();
    this.link.sendResults();
  }

  /** Tells the server and the `status` command whatever about us has changed. */
  #tell(): void {
    this.#swarm.reconsider();
    const policyProblem = this.policies.problem;
    const condition = { pause: this.state.pause.readIfSound() ?? null, policyProblem };
    const status = {
      connected: this.link.connected,
      linkProblem: this.contact.problem,
      policyProblem,
    };
    const before = this.#told;
    this.#told = { condition, status };
    if (!isDeepStrictEqual(condition, before.condition)) {
      this.link.notify(conditionNotice, condition);
    }
    try {
      if (!isDeepStrictEqual(status, before.status)) this.state.liveStatus.write(status);
    } catch (error) {
      this.log.warn("could not write the status file", { error });
    }
  }
}

/** Differs whenever the policy or its inputs do. */
function nameOf(held: HeldPolicy | undefined): string {
  return `${held?.hash} ${held?.inputs.hash}`;
}
