import { join } from "node:path";
import type { Counters } from "../../../../contract/spanner_exchange.ts";
import { STACKS_HANDLE } from "../../../../contract/spanner_stacks.ts";
import { type Clock, timestamp } from "../../../../lib/clock.ts";
import { describeError, MusterError } from "../../../../lib/errors.ts";
import type { Log } from "../../../../lib/log.ts";
import { SerialQueue } from "../../../../lib/serial_queue.ts";
import { listSome, oneLine } from "../../../../lib/text.ts";
import { Bell, settlesWithin } from "../../../../lib/timers.ts";
import { projectId } from "../../../../swarm/gitback/tokens.ts";
import { type Actor, SYSTEM } from "../../../platform/caller.ts";
import type { Database } from "../../../platform/database/database.ts";
import type { Settings } from "../../../platform/settings/schema.ts";
import type { Sharing } from "../../config/mod.ts";
import type { OpsPuddle } from "../../ops_puddle/mod.ts";
import type { Channel } from "../channel.ts";
import { type Gossip, PROMPT_MS } from "../gossip/gossip.ts";
import type { Membership } from "../roster/membership.ts";
import type { Bolt } from "../roster/roster.ts";
import { signed } from "../signatures.ts";
import { fetchStacks } from "./exchange.ts";
import { Project } from "./project.ts";
import { loadTracking, saveTracking, type Tracking } from "./tracking.ts";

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
  /** By bolt: the history that it had when last asked, and any request that is under way. */
  readonly #asked = new Map<string, { history: string; at: number; failed: boolean }>();
  /** By bolt: why its history could not be fetched, although it answers. */
  readonly #fetchProblems = new Map<string, string>();
  readonly #fetching = new Map<string, Promise<void>>();
  #opening: Promise<Project> | undefined;
  /** What went wrong, for which version and head. It is not tried again at every look. */
  #failure: { problem: string; of: string; at: number } | undefined;
  #told = "";

  constructor(private readonly deps: StacksDeps) {
    this.tracking = deps.membership.on ? loadTracking(deps.db) : undefined;
    deps.gossip.onCounters(() => this.#bell.ring());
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
    const lost = project && !project.head &&
      (this.#fetchProblem || "no bolt that answers has them");
    return {
      project: this.id.slice(0, 16),
      history: this.#history,
      commit: shared ? tracking.commit : "",
      problem: oneLine(problem || lost || this.#fetchProblem, 300),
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
        const theirs = this.#standingOf(bolt);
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
          await this.#share(project);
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

  /** Makes the conflicts part of the head's history, and leaves its tree as it is. */
  async resolve(actor: Actor): Promise<void> {
    const { db, puddle, membership, clock } = this.deps;
    const { bolt_id } = membership.requireLive();
    const project = await this.open();
    await this.#queue.run(async () => {
      const { head, conflicts, commits } = project;
      if (!head || conflicts.length === 0) {
        throw new MusterError("conflict", "the shared stacks have no conflict");
      }
      const { commit, ...note } = head;
      const closed = conflicts.map((own) => own.commit);
      const subject = `Keep ${commit.slice(0, 12)}, says ${actor.name} at ${bolt_id}`;
      const about = { ...note, created_at: timestamp(clock()) };
      const parents = [commit, ...closed];
      await project.push(puddle.signer(), (await commits.treeOf(commit))!, {
        parents,
        subject,
        about,
      });
      const summary = `kept ${commit.slice(0, 12)} over ${
        listSome(closed.map((own) => own.slice(0, 12)))
      }`;
      db.write((tx) => tx.audit(actor, "spanner.stacks.resolve", summary, { commit, closed }));
    });
    await this.#align();
    await this.#tell();
  }

  async run(signal: AbortSignal): Promise<void> {
    const { membership, settings, clock } = this.deps;
    const againMs = Math.min(...Object.values(settings.spanner.snapshot));
    while (!signal.aborted) {
      if (this.tracking && membership.live) {
        for (const bolt of membership.others) {
          const [theirs, last] = [this.#standingOf(bolt), this.#asked.get(bolt.pubkey)];
          const ours = this.standing()!;
          if (theirs?.project !== ours.project || theirs.history === ours.history) continue;
          const due = last?.history !== theirs.history ||
            last.failed && clock() - last.at > againMs;
          if (due) void this.#fetch(bolt, theirs.history);
        }
        const resting = this.#failure?.of === this.#situation &&
          clock() - this.#failure.at < againMs;
        if (!resting) await this.#align();
        void this.#tell();
      }
      await this.#bell.wait(this.tracking ? LOOK_MS : Infinity, signal);
    }
    await Promise.all(this.#fetching.values());
    await this.#queue.run(() => Promise.resolve());
  }

  /** So that the guard against undoing another's publish also knows those made at other bolts. */
  async #catchUp(): Promise<void> {
    const { membership, gossip } = this.deps;
    if (!this.tracking || !membership.live) return;
    const fetches = membership.others.filter((bolt) =>
      !gossip.contactOf(bolt).problem && this.#standingOf(bolt)?.project === this.id.slice(0, 16)
    ).map((bolt) => this.#fetch(bolt, ""));
    await settlesWithin(Promise.all(fetches), PROMPT_MS);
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

  /** It never throws. */
  #fetch(bolt: Bolt, history: string): Promise<void> {
    const { gossip, clock, log } = this.deps;
    const { pubkey, bolt_id } = bolt;
    const fetch = async (): Promise<void> => {
      const attempt = { history, at: clock(), failed: false };
      this.#asked.set(pubkey, attempt);
      try {
        const project = await this.open();
        const take: Project["accept"] = (...given) =>
          this.#queue.run(() => this.#noting(project, () => project.accept(...given)));
        await fetchStacks(this.deps, bolt, { project, proof: this.tracking!.proof, take });
        this.#fetchProblems.delete(pubkey);
      } catch (error) {
        attempt.failed = true;
        log.warn("could not fetch the shared stacks", { bolt: bolt_id, error });
        // A bolt that does not answer at all is shown as stale already.
        await gossip.refresh(bolt, { countersOnly: true });
        if (!gossip.contactOf(bolt).problem) this.#fetchProblems.set(pubkey, describeError(error));
      }
      this.#fetching.delete(pubkey);
      this.#bell.ring();
    };
    if (!this.#fetching.has(pubkey)) this.#fetching.set(pubkey, fetch());
    return this.#fetching.get(pubkey)!;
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
          await this.#noting(project, () => this.#share(project));
        }
        if (project.head.commit !== this.tracking!.commit) await this.#serveHead(project);
        this.#failure = undefined;
      } catch (error) {
        const problem = describeError(error);
        if (problem !== this.#failure?.problem) log.error("the shared stacks are stuck", { error });
        this.#failure = { problem, of: this.#situation, at: clock() };
      }
    });
  }

  async #share(project: Project): Promise<void> {
    const { sharing, puddle, membership } = this.deps;
    const { version, digest, kind, actor, origin, created_at, files, allowUnmatched } = sharing
      .latest()!;
    const [{ commit: last, digest: lastDigest }, head] = [this.tracking!, project.head];
    // The tree that was last shared is news only if it is meant to undo the head, or to free a bolt
    // that is stuck. The end of a failed staging is neither, and must not cross another's publish.
    const overHead = kind === "publish" && head?.commit !== last;
    const automatic = kind === "rollback" && actor === SYSTEM.name;
    if (last && digest === lastDigest && (automatic || !allowUnmatched && !overHead)) {
      return this.#track({ commit: last, version, digest });
    }
    // As after a crash between serving the head and noting that.
    if (head && head.commit !== last && digest === head.digest) {
      return this.#track({ commit: head.commit, version, digest });
    }
    const [signer, { bolt_id }] = [puddle.signer(), membership.requireLive()];
    const commit = await project.push(signer, await project.commits.writeTree(files()), {
      // A restored bolt may have lost it, and what it made since then crosses the head.
      parents: last && await project.commits.treeOf(last) ? [last] : [],
      subject: `Version ${version} of ${bolt_id}: a ${kind} by ${actor}`,
      about: {
        ...{ bolt_id, actor, created_at, digest },
        kind: kind === "rollback" ? kind : "publish",
        // Users are each bolt's own, and two may have one name.
        origin: origin.startsWith("api:") ? `${bolt_id}/${origin}` : origin,
        allow_unmatched: allowUnmatched,
      },
    });
    this.#track({ commit, version, digest });
  }

  async #serveHead({ head, commits }: Project): Promise<void> {
    const { sharing } = this.deps;
    const { commit, digest, kind, bolt_id, actor, origin, allow_unmatched } = head!;
    const served = sharing.latest();
    if (served?.digest === digest) return this.#track({ commit, version: served.version, digest });
    const first = !this.tracking!.commit;
    const version = await commits.withFiles(commit, (files) =>
      sharing.follow(files, {
        ...{ digest, origin, first },
        over: first ? served?.version ?? 0 : this.tracking!.version,
        actor: { name: `bolt:${bolt_id}/${actor}`, source: "" },
        how: first ? "publish" : kind,
        allowUnmatched: allow_unmatched,
      }));
    this.#track({ commit, version, digest });
  }

  /** Audits the conflicts that a change of the project brings. */
  async #noting(project: Project, change: () => Promise<void>): Promise<void> {
    const known = new Set(project.conflicts.map(({ commit }) => commit));
    await change();
    for (const conflict of project.conflicts.filter(({ commit }) => !known.has(commit))) {
      const { commit, kind, actor, bolt_id, paths } = conflict;
      const summary = `the ${kind} ${commit.slice(0, 12)} by ${actor} at ${bolt_id}, in ${
        listSome(paths)
      }`;
      this.deps.db.write((tx) => tx.audit(SYSTEM, "spanner.stacks.conflict", summary, conflict));
    }
  }

  #track(change: Pick<Tracking, "commit" | "version" | "digest">): void {
    const tracking = { ...this.tracking!, ...change };
    this.deps.db.write((tx) => saveTracking(tx, tracking));
    this.tracking = tracking;
  }

  async #tell(): Promise<void> {
    const { gossip, membership } = this.deps;
    if (this.#told === (this.#told = JSON.stringify(this.standing()))) return;
    await gossip.spread(membership.others, { pull: false });
  }

  get #history(): string {
    return this.project?.replica.ledger.digest.slice(0, 16) ?? "";
  }

  /** It counts only while that bolt has another history, since only then is it asked again. */
  get #fetchProblem(): string {
    return this.deps.membership.others
      .filter((bolt) => this.#standingOf(bolt)?.history !== this.#history)
      .map(({ pubkey }) => this.#fetchProblems.get(pubkey)).find(Boolean) ?? "";
  }

  get #situation(): string {
    return `${this.deps.sharing.latest()?.version} ${this.project?.head?.commit}`;
  }

  #standingOf(bolt: Bolt): Counters["stacks"] | undefined {
    return this.deps.gossip.contactOf(bolt).counters?.value.stacks;
  }
}
