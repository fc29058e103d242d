import { z } from "zod/v4";
import type { Peer } from "../../../../contract/swarm.ts";
import {
  type Chain,
  envelope,
  type ProjectListing,
  projectListing,
} from "../../../../contract/swarm_gitback.ts";
import { MIB } from "../../../../lib/bytes.ts";
import { MINUTE, SECOND } from "../../../../lib/duration.ts";
import { describeError, hasStatus, MusterError, STATUS } from "../../../../lib/errors.ts";
import { JsonFile } from "../../../../lib/json_file.ts";
import { settlesWithin } from "../../../../lib/timers.ts";
import { verifyChain } from "../../../../swarm/gitback/tokens.ts";
import { isSoundCard } from "../../../../swarm/identity.ts";
import { shuffled } from "../../../../swarm/shuffled.ts";
import { forGitbackPeers, MOST_SEATS, type Seat } from "../../gitback_verbs.ts";
import { saveParcel } from "../../parcel_transfer.ts";
import { type Parts, requireOpen } from "../parts.ts";
import type { Puddles } from "../puddle.ts";
import type { Parcels } from "./parcels.ts";
import type { Project, Projects } from "./projects.ts";

const [ASKING_MS, ANSWER_MS] = [20 * SECOND, 2 * MINUTE];
/** How long the other peers are waited for, once one has a copy. */
const STRAGGLERS_MS = 5 * SECOND;
const OFFERS_AT_ONCE = 8;
/** How many peers are asked for a project, and how many for news of one. */
const [MOST_STRANGERS, MOST_CONSULTED] = [32, 4];
const ENVELOPES_LIMIT = 256 * MIB;

interface Deps {
  projects: Projects;
  parcels: Parcels;
  puddles: Puddles;
}

/** Moves projects between nodes. */
export class Gossip {
  readonly #listingsFile = new JsonFile("gitback-listings.json", z.array(projectListing));
  listings: ProjectListing[] = this.#listingsFile.readIfSound() ?? [];

  constructor(private readonly parts: Parts, private readonly deps: Deps) {
    const { remote, peers, hostname } = parts;
    const { projects, parcels } = deps;
    remote.on(forGitbackPeers.offer, async ({ id, chain, everywhere, frontier }, { key }) => {
      requireOpen(parts, "gitback");
      verifyChain(chain, id, { capped: false });
      await projects.load();
      if (!projects.get(id) && (!everywhere || projects.shuns(id))) throw this.#unheld();
      await this.pull(id, peers.withKey(key));
      const project = projects.get(id);
      if (!project || project.purges > 0) throw this.#unheld();
      const { digest, standing } = project.replica.ledger;
      return {
        digest,
        hasAll: new Set(frontier).isSubsetOf(new Set(standing.map((own) => own.id))),
      };
    });
    remote.on(forGitbackPeers.holds, async ({ id }) => {
      requireOpen(parts, "gitback");
      await projects.load();
      return { holds: projects.get(id) !== undefined };
    });
    remote.on(forGitbackPeers.pull, async ({ id, landmarks, seats }, { key }) => {
      requireOpen(parts, "gitback");
      await projects.load();
      const [project, peer] = [projects.get(id), peers.withKey(key)];
      if (!project) throw this.#unheld();
      const { replica } = project;
      const upTo = project.isPublic ? undefined : reachOf(project, peer, seats);
      if (upTo && (upTo.length === 0 || replica.ledger.ancestry(landmarks).size === 0)) {
        throw new MusterError("forbidden", `${hostname} gives it only to its members' hosts`);
      }
      project.meet(peer.envoy_id);
      const envelopes = replica.lacking(landmarks, upTo);
      if (envelopes.length === 0) return { news: null };
      return {
        news: {
          bundle: await parcels.make((path) => replica.bundleFor(path, { envelopes, landmarks })),
          envelopes: await parcels.make((path) =>
            Deno.writeTextFile(path, JSON.stringify(envelopes))
          ),
        },
      };
    });
  }

  /** Asks the server who holds what. While it is away, the last answer serves. */
  async refreshListings(): Promise<void> {
    const answer = await this.parts.server.askIfThere((api, signal) =>
      api.swarmProjects({ signal })
    );
    if (!answer || JSON.stringify(answer.projects) === JSON.stringify(this.listings)) return;
    this.#listingsFile.write(this.listings = answer.projects);
  }

  /** Takes all that a peer has of a project. `guest` is someone who has yet to join it. */
  async pull(id: string, peer: Peer, guest?: Seat): Promise<void> {
    const { projects, parcels } = this.deps;
    const [held, line] = [projects.get(id), this.parts.peers.line(peer)];
    const landmarks = held?.replica.ledger.landmarks() ?? [];
    const { news } = await line.call(forGitbackPeers.pull, {
      ...{ id, landmarks },
      seats: [...guest ? [guest] : [], ...this.#seatsAt(held)].slice(0, MOST_SEATS),
    }, { timeoutMs: ANSWER_MS });
    if (!news && !held) throw this.#unheld(peer.hostname);
    if (news) {
      if (news.envelopes.size > ENVELOPES_LIMIT) throw new Error("its history is too long");
      projects.requireRoom(news.bundle.size);
      const envelopes = await parcels.lend(async (path) => {
        await saveParcel(line, news.envelopes, path);
        return z.array(envelope).min(1).parse(JSON.parse(await Deno.readTextFile(path)));
      });
      // Before a folder is made for it.
      verifyChain(envelopes[0]!.chain, id, { capped: false });
      await parcels.lend(async (path) => {
        await saveParcel(line, news.bundle, path);
        // It has been purged meanwhile, and is not to come back.
        if (held && projects.get(id) !== held) throw this.#unheld();
        const project = await projects.make(id);
        const { refused } = await project.turns.run(() => project.accept(envelopes, path));
        const about = { id, peer: peer.hostname, refused };
        if (refused > 0) this.parts.log.warn("refused envelopes of a revoked member", about);
      });
    }
    projects.get(id)?.meet(peer.envoy_id);
  }

  /** Brings a project that is not here. Throws why the peers did not give it. */
  async bring(id: string, guest?: Seat): Promise<Project> {
    const { peers } = this.parts;
    const strangers = shuffled(peers.all()).slice(0, MOST_STRANGERS);
    const failures: unknown[] = [];
    // All are asked at once, so that those who do not answer keep nobody waiting.
    const asking = new Map([...new Set([...this.#holdersOf(id), ...strangers])].map((peer) => [
      peer,
      peers.line(peer).call(forGitbackPeers.holds, { id }, { timeoutMs: ASKING_MS })
        .then(({ holds }) => ({ peer, holds }), (error) => {
          if (!hasStatus(error, STATUS.forbidden)) failures.push(error);
          return { peer, holds: false };
        }),
    ]));
    while (asking.size > 0) {
      const { peer, holds } = await Promise.race(asking.values());
      asking.delete(peer);
      if (holds) await this.pull(id, peer, guest).catch((error) => failures.push(error));
      const project = this.deps.projects.get(id);
      if (project) return project;
    }
    if (failures.some((error) => hasStatus(error, STATUS.forbidden))) throw notAMember();
    const trouble = failures.find((error) => !hasStatus(error, STATUS.notFound));
    throw new MusterError("notFound", `no envoy that answers has the project ${id}`, {
      hint: trouble ? `One failed: ${describeError(trouble)}` : undefined,
    });
  }

  /** Pulls from a few holders, first from those who are known to have something else. */
  async reconcile(project: Project, guest?: Seat): Promise<void> {
    const fellows = shuffled(this.parts.peers.among(project.fellows));
    const peers = [...this.differing(project), ...this.#holdersOf(project.id), ...fellows];
    await Promise.allSettled(
      [...new Set(peers)].slice(0, MOST_CONSULTED).map((own) => this.pull(project.id, own, guest)),
    );
  }

  /** The holders whose digest, when the server last said, was not ours. */
  differing({ id, replica: { ledger } }: Project): Peer[] {
    return this.#holdersOf(id, ledger.digest);
  }

  /** Offers a project to its peers, and says which of them now have all of it. */
  async spread(project: Project, chain: Chain): Promise<{ copies: string[]; problems: string[] }> {
    const { id, isPublic: everywhere, replica } = project;
    const { peers } = this.parts;
    const known = [...peers.among(project.fellows), ...this.#holdersOf(id)];
    const waiting = [...new Set([...known, ...everywhere ? peers.all() : []])];
    const [copies, problems]: [string[], string[]] = [[], []];
    const firstCopy = Promise.withResolvers<void>();
    const offerTo = async (peer: Peer): Promise<void> => {
      const offer = { id, chain, everywhere, frontier: replica.ledger.frontier };
      const { digest, hasAll } = await peers.line(peer)
        .call(forGitbackPeers.offer, offer, { timeoutMs: ANSWER_MS });
      project.meet(peer.envoy_id);
      // It may have pushes of its own, or know of a revocation.
      if (digest !== replica.ledger.digest) await this.pull(id, peer).catch(() => {});
      if (!hasAll) return;
      copies.push(peer.hostname);
      firstCopy.resolve();
    };
    const all = Promise.all(Array.from({ length: OFFERS_AT_ONCE }, async () => {
      for (let peer; (peer = waiting.shift());) {
        await offerTo(peer).catch((error) => {
          const unconcerned = hasStatus(error, STATUS.notFound) ||
            hasStatus(error, STATUS.forbidden);
          if (!unconcerned) problems.push(describeError(error));
        });
      }
    }));
    await settlesWithin(Promise.race([all, firstCopy.promise]), ANSWER_MS);
    await settlesWithin(all, STRAGGLERS_MS);
    return { copies: copies.toSorted().slice(0, 100), problems: problems.slice(0, 5) };
  }

  #holdersOf(id: string, unlike?: string): Peer[] {
    const holders = this.listings.find(({ project_id }) => project_id === id)?.holders ?? [];
    return this.parts.peers.among(
      holders.filter(({ digest }) => digest !== unlike).map(({ envoy_id }) => envoy_id),
    );
  }

  #seatsAt(project: Project | undefined): Seat[] {
    return (project?.users ?? []).flatMap(({ user, invitation }) => {
      const card = this.deps.puddles.cardOf(user);
      return card ? [{ user, card, invitation }] : [];
    });
  }

  #unheld(hostname: string = this.parts.hostname): MusterError {
    return new MusterError("notFound", `${hostname} does not hold that project`);
  }
}

export function notAMember(): MusterError {
  return new MusterError("forbidden", "the project is for its members, and you are not one", {
    hint: 'An admin of it can run "muster-envoy gitback project invite".',
  });
}

/**
 * How much of a members-only project a peer may have: all of it, or else up to some envelopes. A
 * revoked member's host gets as far as the revocation, so that it hears of it.
 */
function reachOf(
  { id, replica: { ledger } }: Project,
  peer: Peer,
  seats: Seat[],
): string[] | undefined {
  const revocations: string[] = [];
  for (const { user, card, invitation } of seats) {
    if (!isSoundCard(card, peer.envoy_id, user) || ledger.isRetired(card.key)) continue;
    if (invitation) verifyChain(invitation, id);
    const chain = ledger.chainFor(card, Date.now(), invitation ? [invitation] : []);
    if (chain && ledger.statusOf(chain, Date.now()) === "active") return undefined;
    if (chain) revocations.push(...ledger.revocationsOf(chain));
  }
  return revocations;
}
