import { join } from "node:path";
import type { Counters } from "../../../../contract/spanner_exchange.ts";
import { STACKS_HANDLE } from "../../../../contract/spanner_stacks.ts";
import type { Clock } from "../../../../lib/clock.ts";
import { describeError, MusterError } from "../../../../lib/errors.ts";
import type { Log } from "../../../../lib/log.ts";
import { SerialQueue } from "../../../../lib/serial_queue.ts";
import { oneLine } from "../../../../lib/text.ts";
import { Bell } from "../../../../lib/timers.ts";
import { projectId } from "../../../../swarm/gitback/tokens.ts";
import type { Actor } from "../../../platform/caller.ts";
import type { Database } from "../../../platform/database/database.ts";
import type { Settings } from "../../../platform/settings/schema.ts";
import type { Sharing } from "../../config/mod.ts";
import type { OpsPuddle } from "../../ops_puddle/mod.ts";
import type { Channel } from "../channel.ts";
import type { Gossip } from "../gossip/gossip.ts";
import type { Membership } from "../roster/membership.ts";
import type { Bolt } from "../roster/roster.ts";
import { signed } from "../signatures.ts";
import { closeConflicts, notingConflicts } from "./conflicts.ts";
import { fetchStacks } from "./exchange.ts";
import { Fetcher } from "./fetcher.ts";
import { Project } from "./project.ts";
import { loadTracking, saveTracking, type Tracking } from "./tracking.ts";
import { type Pairing, serveHead, shareVersion } from "./versions.ts";

export interface StacksDeps {
  root: string;
  db: Database;
  sharing: Sharing;
  puddle: OpsPuddle;
  membership: Membership;
  channel: Channel;
  gossip: Gossip;
  settings: Pick<Settings, "spanner">;
  clock: Clock;
  log: Log;
}

const FOLDER = "spanner-stacks";
/** How often the version being served is compared, in memory, with the last one shared. */
const LOOK_MS = 200;

/**
 * Keeps this bolt's versions and the shared stacks in step. A version made here becomes a commit on
 * the one that it replaced, and the project's head becomes a version here.
 */
export class Stacks {
  tracking: Tracking | undefined;
  /** Once it has been opened. */
  project: Project | undefined;
  readonly #queue = new SerialQueue();
  readonly #bell = new Bell();
  readonly #fetcher: Fetcher;
  #opening: Promise<Project> | undefined;
  /** What went wrong, for which version and head. It is not tried again at every look. */
  #failure: { problem: string; of: string; at: number } | undefined;
  #told = "";

  constructor(private readonly deps: StacksDeps) {
    this.tracking = deps.membership.on ? loadTracking(deps.db) : undefined;
    const ring = (): void => this.#bell.ring();
    this.#fetcher = new Fetcher({ ...deps, download: (bolt) => this.#download(bolt), ended: ring });
    deps.gossip.onCounters(ring);
    deps.sharing.beforePublish(async ({ force }) => {
      await this.#catchUp();
      this.#refuseIfBehind(force);
    });
  }

  get id(): string {
    return this.tracking ? projectId(this.tracking.founder, STACKS_HANDLE) : "";
  }

  /** What the other bolts are told. */
  standing(): Counters["stacks"] {
    const { tracking, project } = this;
    if (!tracking) return null;
    const shared = this.deps.sharing.latest()?.version === tracking.version;
    const problem = this.#failure?.of === this.#situation ? this.#failure.problem : "";
    const history = project?.replica.ledger.digest.slice(0, 16) ?? "";
    const unfetched = this.#fetcher.problemFor(history);
    const lost = project && !project.head && (unfetched || "no bolt that answers has them");
    return {
      project: this.id.slice(0, 16),
      history,
      commit: shared ? tracking.commit : "",
      problem: oneLine(problem || lost || unfetched, 300),
    };
  }

  async open(): Promise<Project> {
    const { root, clock } = this.deps;
    if (!this.tracking) {
      throw new MusterError("notFound", "this bolt does not track the shared stacks", {
        hint: 'Run "muster spanner stacks init", or "join".',
      });
    }
    this.#opening ??= Project.open(join(root, FOLDER, this.id.slice(0, 16)), this.id, clock);
    try {
      return this.project = await this.#opening;
    } catch (error) {
      this.#opening = undefined;
      throw error;
    }
  }

  /** Founds the project, or joins it. It may be founded anew only where no copy of it is left. */
  async begin(how: "init" | "join", actor: Actor): Promise<void> {
    const { db, sharing, puddle, membership, gossip } = this.deps;
    membership.requireOn("invalid");
    const { pubkey } = membership.requireLive();
    const signer = puddle.signer();
    const id = projectId(signer.publicKey, STACKS_HANDLE);
    await Promise.all(
      membership.others.map((bolt) => gossip.refresh(bolt, { countersOnly: true })),
    );
    await this.#queue.run(async () => {
      const proof = signed(signer, "member", { pubkey }).signature;
      if (this.tracking?.proof === proof && (how === "join" || (await this.open()).head)) {
        throw new MusterError("conflict", "this bolt already tracks the shared stacks");
      }
      const holder = membership.others.find((bolt) => {
        const theirs = this.#fetcher.standingOf(bolt);
        return theirs?.project === id.slice(0, 16) && theirs.commit;
      });
      if (how === "init" && holder) {
        throw new MusterError("conflict", `the bolt ${holder.bolt_id} has the shared stacks`, {
          hint: 'Run "muster spanner stacks join".',
        });
      }
      const { version = 0, digest = "" } = sharing.latest() ?? {};
      if (how === "init" && !sharing.isSettled()) {
        throw new MusterError("conflict", "no tree is being served, or one is still being staged");
      }
      const before = this.tracking;
      this.tracking = { founder: signer.publicKey, proof, commit: "", version, digest };
      [this.project, this.#opening] = [undefined, undefined];
      try {
        const project = await this.open();
        if (how === "init" && !project.head) {
          await project.found(signer);
          this.#track(await shareVersion(this.deps, project, this.tracking));
        }
        db.write((tx) => {
          saveTracking(tx, this.tracking!);
          tx.audit(actor, `spanner.stacks.${how}`, `gitback://${id}/${STACKS_HANDLE}`);
        });
      } catch (error) {
        [this.tracking, this.project, this.#opening] = [before, undefined, undefined];
        throw error;
      }
    });
    await this.#catchUp();
    await this.#tell();
  }

  async resolve(actor: Actor): Promise<void> {
    const { bolt_id } = this.deps.membership.requireLive();
    const project = await this.open();
    await this.#queue.run(() => closeConflicts(this.deps, project, { actor, bolt_id }));
    await this.#align();
    await this.#tell();
  }

  async run(signal: AbortSignal): Promise<void> {
    const { membership, settings, clock } = this.deps;
    const againMs = Math.min(...Object.values(settings.spanner.snapshot));
    while (!signal.aborted) {
      if (this.tracking && membership.live) {
        this.#fetcher.askDiffering(this.standing()!, againMs);
        const resting = this.#failure?.of === this.#situation &&
          clock() - this.#failure.at < againMs;
        if (!resting) await this.#align();
        void this.#tell();
      }
      await this.#bell.wait(this.tracking ? LOOK_MS : Infinity, signal);
    }
    await this.#fetcher.settled();
    await this.#queue.run(() => Promise.resolve());
  }

  /** So that the guard against undoing another's publish also knows those made at other bolts. */
  async #catchUp(): Promise<void> {
    if (!this.tracking || !this.deps.membership.live) return;
    await this.#fetcher.askAll(this.id.slice(0, 16));
    await this.#align();
    this.#bell.ring();
  }

  /** A publish here would cross the head. Before the first head it would just be replaced. */
  #refuseIfBehind(force: boolean): void {
    const { tracking, project, deps: { membership, sharing } } = this;
    // One that is staging refuses for that reason.
    if (!tracking || !membership.live || sharing.latest() && !sharing.isSettled()) return;
    const { commit } = tracking;
    if (commit && (force || commit === (project?.head?.commit ?? commit))) return;
    const why = this.standing()!.problem.replace(/\.$/, "") || "they are on their way";
    throw new MusterError("conflict", `this bolt is behind the shared stacks: ${why}`, {
      hint: `Mend that, or publish at another bolt${commit && ", or over theirs with --force"}.`,
    });
  }

  async #download(bolt: Bolt): Promise<void> {
    const project = await this.open();
    const take: Project["accept"] = (...given) =>
      this.#queue.run(() => notingConflicts(this.deps, project, () => project.accept(...given)));
    await fetchStacks(this.deps, bolt, { project, proof: this.tracking!.proof, take });
  }

  /** Shares a version made here, and then serves the head. A failure is kept, and not thrown. */
  #align(): Promise<void> {
    const { sharing, clock, log } = this.deps;
    return this.#queue.run(async () => {
      try {
        const project = await this.open();
        if (!project.head) return;
        const unshared = sharing.latest()?.version !== this.tracking!.version;
        // A staged publish is for this bolt's canaries alone, until it has passed.
        if (unshared && sharing.latest() && !sharing.isSettled()) return;
        if (unshared && this.tracking!.commit) {
          await notingConflicts(
            this.deps,
            project,
            async () => this.#track(await shareVersion(this.deps, project, this.tracking!)),
          );
        }
        if (project.head.commit !== this.tracking!.commit) {
          this.#track(await serveHead(this.deps, project, this.tracking!));
        }
        this.#failure = undefined;
      } catch (error) {
        const problem = describeError(error);
        if (problem !== this.#failure?.problem) log.error("the shared stacks are stuck", { error });
        this.#failure = { problem, of: this.#situation, at: clock() };
      }
    });
  }

  #track(change: Pairing): void {
    const tracking = { ...this.tracking!, ...change };
    this.deps.db.write((tx) => saveTracking(tx, tracking));
    this.tracking = tracking;
  }

  async #tell(): Promise<void> {
    const { gossip, membership } = this.deps;
    if (this.#told === (this.#told = JSON.stringify(this.standing()))) return;
    await gossip.spread(membership.others, { pull: false });
  }

  get #situation(): string {
    return `${this.deps.sharing.latest()?.version} ${this.project?.head?.commit}`;
  }
}
