/** What is done after a rekey, or when a founder has gone. */
import { join } from "node:path";
import { CHAIN_CAP, type RosterMember } from "../../../../contract/swarm_gitback.ts";
import { writeAtomic } from "../../../../lib/atomic_file.ts";
import { MusterError } from "../../../../lib/errors.ts";
import { print, remark } from "../../../../lib/terminal.ts";
import { count } from "../../../../lib/text.ts";
import {
  isFounders,
  projectId,
  projectOf,
  roleOf,
  tokensOf,
} from "../../../../swarm/gitback/tokens.ts";
import type { StateFolder } from "../../../state/folder.ts";
import { forGitback, type OpenProject } from "../../gitback_verbs.ts";
import { homeFolder, makeHomeFolder } from "../access.ts";
import { Helper } from "../helper.ts";
import { requirePuddle } from "../key_file.ts";
import { enter, issue, readInvitation } from "./members.ts";
import { chainIn, Session, tellOfCopies, urlOf } from "./session.ts";
import { moveRefs, type Remote } from "./transfer.ts";

export async function reanchor(state: StateFolder, reference: string): Promise<void> {
  using session = await Session.begin(state);
  using helper = await Helper.require();
  const project = await session.open(reference);
  if (isFounders(chainIn(project))) {
    throw new MusterError("conflict", `you are the founder of ${project.handle} already`, {
      hint: 'After a rekey, "re-found" moves it to your new key.',
    });
  }
  tellOfMove(await succeed({ session, project }, helper));
}

export async function refound(
  state: StateFolder,
  reference: string,
  { force }: { force?: boolean },
): Promise<void> {
  using session = await Session.begin(state);
  using helper = await Helper.require();
  const project = await session.open(reference);
  const chain = chainIn(project);
  const { length } = chain.steps;
  if (!isFounders(chain)) {
    throw new MusterError("forbidden", `only the founder may re-found ${project.handle}`, {
      hint: 'A member can carry it on with "reanchor".',
    });
  }
  if (length === 1) {
    throw new MusterError("conflict", "you have not rekeyed since you founded it");
  }
  if (length < CHAIN_CAP && !force) {
    throw new MusterError("conflict", `your chain has ${length} of its ${CHAIN_CAP} steps`, {
      hint: "Re-founding changes the project's id. To do it now, add --force.",
    });
  }
  const heir = await succeed({ session, project }, helper);
  const tombstone = { kind: "tombstone", successor: heir.project_id } as const;
  await session.submitSurely(await session.sign(helper, project, tombstone));
  tellOfMove(heir);
}

/** Founds a project under the present key, with another's handle, scope and refs. */
async function succeed({ session, project: old }: Remote, helper: Helper): Promise<OpenProject> {
  const { handle, scope, project_id: from, refs, head } = old;
  const id = projectId(helper.key, handle);
  // An attempt that was cut short has left it founded and empty.
  const begun = (await session.joined())
    .some((own) => own.project_id === id && own.supersedes === from && !own.pushedAt);
  const project = begun && refs.length > 0
    ? await session.open(id)
    : await session.found(helper, handle, { scope, supersedes: from });
  if (refs.length > 0) {
    await session.node.call(forGitback.inherit, { id, from });
    const changes = refs.map(({ name, oid }) => ({ name, oid, old: null, force: false }));
    tellOfCopies(await moveRefs({ session, project }, changes, head));
  }
  return project;
}

function tellOfMove(project: OpenProject): void {
  print(urlOf(project));
  remark('Point your remotes there, and run "muster-envoy gitback project re-invite-all".');
}

export async function reinviteAll(
  state: StateFolder,
  reference: string | undefined,
): Promise<void> {
  using session = await Session.begin(state);
  using helper = await Helper.require();
  const ids = reference === undefined
    ? (await session.joined())
      .filter(({ chain, standing, successor }) =>
        standing === "active" && roleOf(chain!) === "admin" && !successor
      ).map(({ project_id }) => project_id)
    : [await session.idOf(reference)];
  let issued = 0;
  for (const id of ids) {
    const project = await session.open(id);
    if (roleOf(chainIn(project)) !== "admin") {
      throw new MusterError("forbidden", "inviting takes an admin's token");
    }
    for (const { puddle_pubkey: subject, role, expires_at } of await due({ session, project })) {
      const fresh = { session, project: await session.open(id) };
      const invitation = await issue(fresh, helper, { subject, role, expires_at });
      makeHomeFolder("gitback");
      const name = `${project.handle}-${id.slice(0, 8)}-${subject.slice(0, 12)}.invitation.json`;
      const path = join(homeFolder("gitback"), name);
      writeAtomic(path, `${JSON.stringify(invitation, null, 2)}\n`);
      print(path);
      issued++;
    }
  }
  remark(
    issued === 0
      ? "Nobody needs a new token."
      : `Issued ${count(issued, "token")}. Each member runs "muster-envoy gitback project rejoin".`,
  );
}

/**
 * The active members whose token comes from an earlier key of the user's, and, for the founder,
 * those of the superseded project who have never had one for this.
 */
async function due({ session, project }: Remote): Promise<RosterMember[]> {
  const { key, chain: rekeys } = requirePuddle();
  const retired = rekeys.map(({ from }) => from);
  const membersOf = async (id: string) => {
    const members = [];
    for (const own of (await session.node.call(forGitback.details, { id })).members) {
      const { chain } = await session.node.call(forGitback.chainOf, { id, tokenId: own.token_id });
      const { issuer, subject } = tokensOf(chain).at(-1)!;
      members.push({
        ...own,
        issuer,
        keys: [subject, own.puddle_pubkey],
        founded: isFounders(chain),
      });
    }
    return members;
  };
  const present = await membersOf(project.project_id);
  const inherits = project.supersedes && isFounders(chainIn(project));
  const former = inherits
    ? await membersOf((await session.open(project.supersedes!)).project_id)
    : [];
  const has = (keys: string[], among: typeof present): boolean =>
    among.some((own) => own.keys.some((held) => keys.includes(held)));
  const renewed = present.filter(({ issuer }) => issuer === key);
  const owed = [
    ...present.filter((own) => retired.includes(own.issuer) && !has(own.keys, renewed)),
    ...former.filter((own) => !has(own.keys, present)),
  ].filter((own) =>
    own.status === "active" && !own.founded && ![key, ...retired].includes(own.puddle_pubkey)
  ).sort((a, b) => Number(a.role === "admin") - Number(b.role === "admin"));
  return [...new Map(owed.map((own) => [own.puddle_pubkey, own])).values()];
}

export async function rejoin(
  state: StateFolder,
  reference: string,
  options: { invitation?: string },
): Promise<void> {
  using session = await Session.begin(state);
  const given = options.invitation === undefined ? null : await readInvitation(options.invitation);
  const named = await session.idOf(reference);
  const successor = given ? projectOf(given) : (await session.open(named)).successor;
  const { project_id, supersedes } = await enter(session, successor ?? named, given);
  if (named !== project_id && named !== supersedes) {
    return remark(`It does not take the place of ${named}, which you have not left.`);
  }
  if (!supersedes) return;
  await session.node.call(forGitback.forget, { id: supersedes, purge: false });
  remark("Point your remotes there, with git remote set-url.");
}
