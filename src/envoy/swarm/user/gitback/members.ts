/** Inviting, joining, leaving and revoking. */
import { Buffer } from "node:buffer";
import { createReadStream } from "node:fs";
import process from "node:process";
import {
  type Chain,
  type Invitation,
  invitation,
  type Token,
} from "../../../../contract/swarm_gitback.ts";
import { KIB } from "../../../../lib/bytes.ts";
import { timestamp } from "../../../../lib/clock.ts";
import { DAY } from "../../../../lib/duration.ts";
import { errorCode, MusterError } from "../../../../lib/errors.ts";
import { confirm } from "../../../../lib/prompts.ts";
import { print, printJson, remark, warn } from "../../../../lib/terminal.ts";
import { decodeText } from "../../../../lib/text.ts";
import {
  carriedTo,
  delegate,
  isFounders,
  projectOf,
  roleOf,
  tokenIdsOf,
} from "../../../../swarm/gitback/tokens.ts";
import type { StateFolder } from "../../../state/folder.ts";
import { forGitback, type OpenProject } from "../../gitback_verbs.ts";
import { Helper } from "../helper.ts";
import { requirePuddle } from "../key_file.ts";
import { chainIn, Session, tellOfCopies, urlOf, warnOfDepth } from "./session.ts";
import type { Remote } from "./transfer.ts";
import { forget } from "./upkeep.ts";

const INVITATION_LIMIT = 64 * KIB;

export async function invite(
  state: StateFolder,
  reference: string,
  { puddle, role, expires }: { puddle: string; role: Token["role"]; expires?: number },
): Promise<void> {
  using session = await Session.begin(state);
  using helper = await Helper.require();
  const project = await session.open(reference);
  const expires_at = expires ? timestamp(Date.now() + expires * DAY) : null;
  const issued = await issue({ session, project }, helper, { subject: puddle, role, expires_at });
  printJson(issued);
  remark(`Token ${tokenIdsOf(issued.chain).at(-1)}. They run:`);
  remark(`  muster-envoy gitback project join ${project.project_id}`);
  warnOfDepth(issued.chain, "their");
}

export async function issue(
  { session, project }: Remote,
  helper: Helper,
  grant: Pick<Token, "subject" | "role" | "expires_at">,
): Promise<Invitation> {
  const issued_at = timestamp(Date.now());
  const invited = await delegate(helper, chainIn(project), { ...grant, issued_at });
  await session.submit(await session.sign(helper, project, { kind: "invite", invited }));
  return { format: 1, project_id: project.project_id, chain: invited };
}

export async function join(
  state: StateFolder,
  reference: string,
  options: { invitation?: string },
): Promise<void> {
  using session = await Session.begin(state);
  const given = options.invitation === undefined ? null : await readInvitation(options.invitation);
  // It has not been joined yet, so only the invitation can say what its handle means.
  await enter(session, given?.handle === reference ? projectOf(given) : reference, given);
}

export async function enter(
  session: Session,
  reference: string,
  invitation: Chain | null,
): Promise<OpenProject> {
  requirePuddle();
  if (invitation && /^[0-9a-f]{64}$/.test(reference) && projectOf(invitation) !== reference) {
    throw new MusterError("invalid", `the invitation is to ${projectOf(invitation)}`);
  }
  const project = await session.open(reference, { invitation, join: true });
  const chain = chainIn(project);
  print(urlOf(project));
  remark(`You have joined ${project.handle} as ${roleOf(chain)}.`);
  warnOfDepth(chain, "your");
  return project;
}

export async function leave(
  state: StateFolder,
  reference: string,
  options: { purge?: boolean; yes?: boolean },
): Promise<void> {
  using session = await Session.begin(state);
  using helper = await Helper.require();
  const id = await session.idOf(reference);
  const joined = (await session.joined()).find(({ project_id }) => project_id === id);
  // One who has been revoked can no longer open it, and has only this host to tidy.
  const project = !joined || joined.standing === "active" ? await session.open(id) : undefined;
  const { handle } = joined ?? project!;
  await confirm(`Leave ${handle}${options.purge ? ", and delete this host's copy" : ""}?`, options);
  if (project) {
    await session.submitSurely(await session.sign(helper, project, { kind: "leave" }));
    if (isFounders(chainIn(project))) remark("You remain its founder, and can join it again.");
  }
  await forget(session, { project_id: id, handle }, Boolean(options.purge));
  remark(`You have left ${handle}.`);
}

export async function revoke(
  state: StateFolder,
  reference: string,
  { tokenId, reason }: { tokenId: string; reason: string },
): Promise<void> {
  using session = await Session.begin(state);
  using helper = await Helper.require();
  const project = await session.open(reference);
  const id = project.project_id;
  const { chain: revoked } = await session.node.call(forGitback.chainOf, { id, tokenId });
  const envelope = await session.sign(helper, project, { kind: "revoke", revoked, reason });
  const spread = await session.submitSurely(envelope);
  remark("The token is revoked, with all that were issued under it.");
  tellOfCopies(spread);
  const { members } = await session.node.call(forGitback.details, { id });
  const { puddle_pubkey } = members.find(({ token_id }) => token_id === tokenId)!;
  for (const own of members) {
    if (own.status !== "active" || own.puddle_pubkey !== puddle_pubkey) continue;
    warn(`the same puddle still holds the token ${own.token_id}`);
  }
}

/** Takes a path, or `-`. Throws unless it is addressed to this user's puddle. */
export async function readInvitation(path: string): Promise<Chain> {
  const name = path === "-" ? "standard input" : path;
  let [bytes, chain]: [Buffer, Chain | undefined] = [Buffer.alloc(0), undefined];
  try {
    for await (const piece of path === "-" ? process.stdin : createReadStream(path)) {
      bytes = Buffer.concat([bytes, piece]);
      if (bytes.length > INVITATION_LIMIT) throw new Error("it is too large");
    }
    chain = invitation.parse(JSON.parse(decodeText(bytes))).chain;
  } catch (cause) {
    const why = errorCode(cause) ? `cannot be read (${errorCode(cause)})` : "is not an invitation";
    throw new MusterError("invalid", `${name} ${why}`, { cause });
  }
  if (carriedTo(chain, requirePuddle())) return chain;
  throw new MusterError("forbidden", "the invitation is for another puddle");
}
