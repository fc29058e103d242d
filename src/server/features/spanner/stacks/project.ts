import type { Conflict, SharedCommit } from "../../../../contract/spanner_stacks.ts";
import { STACKS_HANDLE } from "../../../../contract/spanner_stacks.ts";
import type { Deed, Envelope } from "../../../../contract/swarm_gitback.ts";
import type { Clock } from "../../../../lib/clock.ts";
import type { Signer } from "../../../../lib/signing.ts";
import { signEnvelope } from "../../../../swarm/gitback/envelopes.ts";
import { Replica } from "../../../../swarm/gitback/replica.ts";
import { foundingChain, signingWith } from "../../../../swarm/gitback/tokens.ts";
import { Commits, type Note } from "./commits.ts";

const MAIN = "refs/heads/main";
const MOST_PATHS = 100;

/**
 * This bolt's copy of the shared stacks. Where pushes have crossed, gitback gives one of them the
 * branch, the same on every replica. That is the head, and the others are conflicts.
 */
export class Project {
  head: Note & SharedCommit | undefined;
  conflicts: Conflict[] = [];
  readonly commits: Commits;
  /** Crossed pushes of the very tree that the head has, which lose nothing. */
  #twins: string[] = [];

  private constructor(readonly replica: Replica, private readonly clock: Clock) {
    this.commits = new Commits(replica.repository);
  }

  static async open(folder: string, id: string, clock: Clock): Promise<Project> {
    const project = new Project(await Replica.open(folder, id), clock);
    await project.#survey();
    return project;
  }

  async found(signer: Signer): Promise<void> {
    await this.#do(signer, { kind: "found", scope: "members-only", supersedes: null });
  }

  /** Pushes a tree as the successor of `parents`, and of nothing else. Gives the commit. */
  async push(
    signer: Signer,
    tree: string,
    how: { parents: string[]; subject: string; about: Note },
  ): Promise<string> {
    const { repository, refs } = this.replica;
    const onHead = how.parents.some((own) =>
      own === this.head?.commit || this.#twins.includes(own)
    );
    const parents = [
      ...new Set([...how.parents, ...onHead ? [this.head!.commit, ...this.#twins] : []]),
    ];
    const oid = await this.commits.commit(tree, { ...how, parents });
    const replaces: string[] = [];
    for (const tip of refs.tips.get(MAIN) ?? []) {
      if (!tip.oid || await repository.contains(oid, tip.oid)) replaces.push(tip.envelope);
    }
    await this.#do(signer, { kind: "push", updates: [{ ref: MAIN, oid, replaces }], head: MAIN });
    return oid;
  }

  async accept(envelopes: Envelope[], bundle?: string): Promise<void> {
    if ((await this.replica.accept(envelopes, bundle)).taken === 0) return;
    await this.#survey();
    await this.replica.tidy();
  }

  async #do(signer: Signer, deed: Deed): Promise<void> {
    const signing = signingWith(signer);
    const author = { signing, chain: await foundingChain(signing, STACKS_HANDLE) };
    const when = { parents: this.replica.ledger.frontier, now: this.clock() };
    await this.accept([await signEnvelope(author, deed, when)]);
  }

  async #survey(): Promise<void> {
    const { commits, replica: { refs: { shown } } } = this;
    const commit = shown.find(({ name }) => name === MAIN)?.oid;
    if (!commit) return;
    const head = { ...await commits.noteOf(commit), commit };
    const [conflicts, twins]: [Conflict[], string[]] = [[], []];
    for (const { oid } of shown.filter(({ divergedFrom }) => divergedFrom === MAIN)) {
      const paths = (await commits.differences(commit, oid)).slice(0, MOST_PATHS);
      if (paths.length === 0) twins.push(oid);
      else conflicts.push({ ...shared({ ...await commits.noteOf(oid), commit: oid }), paths });
    }
    [this.head, this.conflicts, this.#twins] = [head, conflicts, twins];
  }
}

/** What the API shows of a commit. */
export function shared(
  { commit, kind, bolt_id, actor, origin, created_at }: Note & { commit: string },
): SharedCommit {
  return { commit, kind, bolt_id, actor, origin, created_at };
}
