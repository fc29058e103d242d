import {
  type Chain,
  type Envelope,
  MOST_REFS,
  MOST_TOKENS,
} from "../../../../contract/swarm_gitback.ts";
import { SECOND } from "../../../../lib/duration.ts";
import { MusterError } from "../../../../lib/errors.ts";
import { settlesWithin } from "../../../../lib/timers.ts";
import { envelopeId, verifyEnvelope } from "../../../../swarm/gitback/envelopes.ts";
import { objectsOf } from "../../../../swarm/gitback/replica.ts";
import { carriedTo, projectOf, verifyChain } from "../../../../swarm/gitback/tokens.ts";
import type { Verb } from "../../../../swarm/rpc.ts";
import { forGitback, type OpenProject, type Orphan } from "../../gitback_verbs.ts";
import type { Caller } from "../../verbs.ts";
import { type Parts, requireGrant } from "../parts.ts";
import type { Puddles } from "../puddle.ts";
import type { Gossip } from "./gossip.ts";
import type { Parcels } from "./parcels.ts";
import type { Project, Projects } from "./projects.ts";
import {
  pushesAmong,
  requireActive,
  requireMember,
  requireReader,
  standingOf,
  summaryOf,
  type Visitor,
} from "./standing.ts";

/** How long a command waits for peers' news of a project. */
const REFRESH_MS = 5 * SECOND;
const MOST_ROUNDS = 3;

interface Deps {
  projects: Projects;
  parcels: Parcels;
  puddles: Puddles;
  gossip: Gossip;
}

/** Answers the users of this host. */
export class Desk {
  constructor(private readonly parts: Parts, private readonly deps: Deps) {
    this.#serveReading();
    this.#serveWriting();
    this.#serveRemoving();
  }

  #serveReading(): void {
    const { projects, parcels } = this.deps;
    this.#on(forGitback.list, (_, visitor) => ({
      projects: projects.all().filter(({ users }) => users.some((own) => own.user === visitor.user))
        .map((project) => summaryOf(project, visitor)),
    }));
    this.#on(
      forGitback.open,
      ({ id, invitation, join }, visitor) => this.#open(id, { ...visitor, invitation }, join),
    );
    this.#on(forGitback.details, async ({ id }, visitor) => {
      const project = this.#readable(id, visitor);
      const { ledger } = project.replica;
      const { members } = project.describe(Date.now());
      const copies = await this.#copiesOf(project);
      return { members, pushes: pushesAmong(ledger, ledger.standing), copies };
    });
    this.#on(forGitback.chainOf, ({ id, tokenId }, visitor) => {
      const chain = this.#readable(id, visitor).replica.ledger.members.get(tokenId);
      if (chain) return { chain };
      throw new MusterError("notFound", `the project has no token ${tokenId}`);
    });
    this.#on(forGitback.download, ({ id, wants, haves }, visitor) => {
      const { repository } = this.#readable(id, visitor).replica;
      return parcels.make((path) => repository.bundle(path, { wants, haves }));
    });
  }

  #serveWriting(): void {
    const { projects, parcels, gossip } = this.deps;
    this.#on(forGitback.upload, async ({ id, name, bytes }, visitor) => {
      if (!name) this.#writable(id, visitor);
      const path = parcels.pathOf(name ??= parcels.begin());
      await Deno.writeFile(path, bytes, { append: true });
      projects.requireRoom((await Deno.stat(path)).size);
      return { name };
    });
    this.#on(forGitback.takeObjects, async ({ id, name }, visitor) => {
      await parcels.lend((path) => this.#writable(id, visitor).replica.takeObjects(path), name);
      return {};
    });
    this.#on(forGitback.inherit, ({ id, from }, visitor) =>
      parcels.lend(async (path) => {
        const [heir, old] = [this.#writable(id, visitor), this.#readable(from, visitor)];
        projects.requireRoom(old.bytes);
        const wants = objectsOf(old.replica.lacking([]));
        await old.replica.repository.bundle(path, { wants, haves: [] });
        await heir.replica.takeObjects(path);
        return {};
      }));
    this.#on(forGitback.plan, ({ id, changes }, visitor) => {
      const { replica, turns } = this.#writable(id, visitor);
      const added = changes.filter(({ old }) => !old).length;
      if (added > 0 && replica.refs.shown.length + added > MOST_REFS) {
        throw new MusterError("tooLarge", `a project may have ${MOST_REFS} refs`);
      }
      return turns.run(async () => ({
        updates: await replica.updatesFor(changes),
        parents: replica.ledger.frontier,
      }));
    });
    this.#on(forGitback.submit, async ({ envelope }, visitor) => {
      const project = await this.#keep(envelope, visitor);
      const outcome = await gossip.spread(project, envelope.chain);
      const { ledger, refs } = project.replica;
      // A peer may have known better.
      const id = envelopeId(envelope);
      if (ledger.setAside.some((own) => own.id === id)) requireActive(ledger, envelope.chain);
      return { ...outcome, diverged: refs.shown.filter(({ divergedFrom }) => divergedFrom) };
    });
  }

  #serveRemoving(): void {
    const { projects } = this.deps;
    this.#on(forGitback.forget, async ({ id, purge }, { user }) => {
      const project = projects.get(id);
      if (!project?.users.some((own) => own.user === user)) return { kept: null };
      if (purge) return { kept: await this.#purge(project, user) };
      project.forget(user);
      return { kept: null };
    });
    this.#on(forGitback.orphans, async ({ remove }, _, { isOwner }) => {
      if (!isOwner) throw new MusterError("forbidden", "only root may do that");
      const damaged = "it is damaged, and may be the last copy";
      const orphans: Orphan[] = projects.remnants()
        .map((name) => ({ name, handle: "", why: damaged, bytes: 0, onlyCopy: false }));
      for (const project of projects.all()) {
        const why = this.#whyOrphaned(project);
        if (!why) continue;
        const onlyCopy = !await this.#isElsewhere(project);
        const { handle } = project.replica.ledger.charter!;
        orphans.push({ name: project.id, handle, why, bytes: project.bytes, onlyCopy });
      }
      if (remove) orphans.forEach(({ name }) => projects.remove(name));
      return { orphans };
    });
  }

  async #open(id: string, visitor: Visitor, join: boolean): Promise<OpenProject> {
    const { projects, gossip } = this.deps;
    const { user, card, invitation = null } = visitor;
    if (invitation) verifyChain(invitation, id);
    const seat = card && { user, card, invitation };
    if (!projects.get(id)) await gossip.refreshListings();
    const project = projects.get(id) ?? await gossip.bring(id, seat);
    await settlesWithin(gossip.reconcile(project, seat), REFRESH_MS);
    requireReader(project, visitor);
    if (join && standingOf(project, visitor).standing === "active") project.join(user, invitation);
    const { ledger: { frontier }, refs: { shown: refs, head } } = project.replica;
    return { ...summaryOf(project, visitor), frontier, refs, head };
  }

  async #keep(envelope: Envelope, visitor: Visitor): Promise<Project> {
    const { projects } = this.deps;
    const { deed, chain, parents } = envelope;
    const id = projectOf(chain);
    verifyEnvelope(envelope, id);
    if (!visitor.card || !carriedTo(chain, visitor.card)) {
      throw new MusterError("forbidden", "this envoy has not been shown the puddle that signed", {
        hint: 'Run "muster-envoy puddle unlock".',
      });
    }
    const project = deed.kind === "found" ? await projects.make(id) : this.#held(id);
    await project.turns.run(async () => {
      const { ledger, refs } = project.replica;
      if (ledger.ancestry([envelopeId(envelope)]).size > 0) return;
      requireActive(ledger, chain);
      if (deed.kind === "push" || deed.kind === "invite") requireOpenEnded(project);
      if (deed.kind === "invite" && ledger.members.size >= MOST_TOKENS) {
        throw new MusterError("tooLarge", `a project may have ${MOST_TOKENS} tokens`);
      }
      const seen = ledger.ancestry(parents);
      const overtaken = deed.kind === "push" &&
        deed.updates.find(({ ref }) => refs.tips.get(ref)?.some((tip) => !seen.has(tip.envelope)));
      if (overtaken) {
        throw new MusterError("conflict", `${overtaken.ref} has moved meanwhile; fetch first`);
      }
      await project.accept([envelope]);
    });
    if (deed.kind === "found") project.join(visitor.user, null);
    return project;
  }

  /** Gives why the copy stays, if it does. */
  async #purge(project: Project, user: string): Promise<string | null> {
    project.purges++;
    try {
      const elsewhere = await this.#isElsewhere(project);
      project.forget(user);
      if (project.users.length > 0) return "someone else on this host has joined it";
      if (!elsewhere) return "no other host that answers has all of it";
      this.deps.projects.remove(project.id);
      return null;
    } finally {
      project.purges--;
    }
  }

  /** Whether another host has all that is here now, which may grow while they are being asked. */
  async #isElsewhere(project: Project): Promise<boolean> {
    for (let round = 0; round < MOST_ROUNDS; round++) {
      const { ledger } = project.replica;
      // A push that has been set aside is never passed on.
      if (ledger.deeds("push", ledger.setAside).length > 0) return false;
      if ((await this.#copiesOf(project)).length === 0) return false;
      if (project.replica.ledger === ledger) return true;
    }
    return false;
  }

  /** Sends the project round once more, so that the answer is of now. */
  async #copiesOf(project: Project): Promise<string[]> {
    const chain: Chain = project.replica.ledger.standing[0]!.envelope.chain;
    return (await this.deps.gossip.spread(project, chain)).copies;
  }

  #whyOrphaned(project: Project): string | undefined {
    const used = project.users.some(({ user }) =>
      standingOf(project, { user, card: this.deps.puddles.cardOf(user) }).standing === "active"
    );
    if (used) return undefined;
    if (project.replica.ledger.successor) return "it has been re-founded";
    return project.isPublic ? undefined : "no member uses it on this host";
  }

  #held(id: string): Project {
    const project = this.deps.projects.get(id);
    if (project) return project;
    throw new MusterError("notFound", `the project ${id} is not on this host`);
  }

  #readable(id: string, visitor: Visitor): Project {
    const project = this.#held(id);
    requireReader(project, visitor);
    return project;
  }

  #writable(id: string, visitor: Visitor): Project {
    const project = this.#held(id);
    requireMember(project, visitor);
    requireOpenEnded(project);
    return project;
  }

  #on<Asked, Answer>(
    verb: Verb<Asked, Answer>,
    respond: (asked: Asked, by: Visitor, as: Caller) => NoInfer<Answer> | Promise<NoInfer<Answer>>,
  ): void {
    this.parts.local.on(verb, async (asked, asker) => {
      requireGrant(this.parts, asker, "gitback");
      await this.deps.projects.load();
      const user = asker.user!;
      return await respond(asked, { user, card: this.deps.puddles.cardOf(user) }, asker);
    });
  }
}

function requireOpenEnded({ replica: { ledger: { successor, charter } } }: Project): void {
  if (!successor) return;
  const message = `the project is closed, and goes on as gitback://${successor}/${charter!.handle}`;
  throw new MusterError("gone", message, { hint: 'Run "muster-envoy gitback project rejoin".' });
}
