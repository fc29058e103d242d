/** What one local user is to a project, and what they are shown of it. */
import type { Chain } from "../../../../contract/swarm_gitback.ts";
import type { PuddleCard } from "../../../../contract/swarm_puddle.ts";
import { MusterError } from "../../../../lib/errors.ts";
import type { Entry, Ledger } from "../../../../swarm/gitback/ledger.ts";
import { holderOf } from "../../../../swarm/gitback/tokens.ts";
import type { ProjectSummary } from "../../gitback_verbs.ts";
import { notAMember } from "./gossip.ts";
import type { Project } from "./projects.ts";

export interface Visitor {
  user: string;
  card: PuddleCard | undefined;
  invitation?: Chain | null;
}

type Standing = Pick<ProjectSummary, "chain" | "standing">;

const MOST_LISTED = 50;

export function standingOf(project: Project, { user, card, invitation }: Visitor): Standing {
  const { ledger } = project.replica;
  const kept = project.users.find((own) => own.user === user)?.invitation;
  const invitations = [invitation, kept].flatMap((own) => own ?? []);
  const chain = card && ledger.chainFor(card, Date.now(), invitations);
  return chain
    ? { chain, standing: ledger.statusOf(chain, Date.now()) }
    : { chain: null, standing: "none" };
}

export function requireMember(project: Project, visitor: Visitor): Chain {
  const { chain, standing } = standingOf(project, visitor);
  if (!chain) {
    if (!project.isPublic) throw notAMember();
    throw new MusterError("forbidden", "only its members may change the project", {
      hint: notAMember().hint,
    });
  }
  requireActive(project.replica.ledger, chain, standing);
  return chain;
}

export function requireActive(
  ledger: Ledger,
  chain: Chain,
  standing: Standing["standing"] = ledger.statusOf(chain, Date.now()),
): void {
  if (ledger.isRetired(holderOf(chain))) {
    throw new MusterError("forbidden", "your puddle's key on this host has been retired", {
      hint: 'Bring the new one with "puddle pair" and "puddle join".',
    });
  }
  if (standing === "active") return;
  const why = standing === "left"
    ? "you have left the project"
    : `your token has ${standing === "expired" ? "expired" : "been revoked"}`;
  throw new MusterError("forbidden", why, { hint: notAMember().hint });
}

export function requireReader(project: Project, visitor: Visitor): void {
  if (!project.isPublic) requireMember(project, visitor);
}

export function summaryOf(project: Project, visitor: Visitor): ProjectSummary {
  const { ledger } = project.replica;
  const { members: _, ...held } = project.describe(Date.now());
  return {
    ...held,
    ...standingOf(project, visitor),
    supersedes: ledger.charter!.supersedes,
    setAside: pushesAmong(ledger, ledger.setAside),
  };
}

/** The newest first. */
export function pushesAmong(ledger: Ledger, entries: Entry[]): ProjectSummary["setAside"] {
  return ledger.deeds("push", entries).slice(-MOST_LISTED).reverse()
    .flatMap(({ deed, envelope: { at, chain } }) =>
      deed.updates.map(({ ref, oid }) => ({ at, by: holderOf(chain), ref, oid }))
    ).slice(0, MOST_LISTED);
}
