/** Founding projects, pushing to them and looking at them. */
import { statSync } from "node:fs";
import type { Scope } from "../../../../contract/swarm_gitback.ts";
import { formatBytes } from "../../../../lib/bytes.ts";
import { MusterError } from "../../../../lib/errors.ts";
import {
  paint,
  print,
  printFacts,
  printJson,
  printTable,
  relativeTime,
  remark,
  warn,
} from "../../../../lib/terminal.ts";
import { count, listSome } from "../../../../lib/text.ts";
import { Git } from "../../../../swarm/gitback/git.ts";
import type { RefChange } from "../../../../swarm/gitback/refs.ts";
import { roleOf } from "../../../../swarm/gitback/tokens.ts";
import type { StateFolder } from "../../../state/folder.ts";
import { forGitback, type ProjectSummary } from "../../gitback_verbs.ts";
import { Helper } from "../helper.ts";
import {
  pendingFiles,
  Session,
  tellOfCopies,
  urlOf,
  warnOfDepth,
  warnOfDivergence,
} from "./session.ts";
import { objectionTo, pushChanges, type Remote } from "./transfer.ts";

interface Options {
  json?: boolean;
  repo?: string;
}

const REMOTE = "gitback";

export async function init(
  state: StateFolder,
  handle: string,
  { scope, repo, push, json }: Options & { scope: Scope; push: boolean },
): Promise<void> {
  using session = await Session.begin(state);
  using helper = await Helper.require();
  const git = repo === undefined ? await repositoryAt(".") : await requireRepository(repo);
  const project = await session.found(helper, handle, { scope, supersedes: null });
  if (json) printJson(publicly(project));
  else print(urlOf(project));
  if (scope === "swarm-wide") remark("Everyone who may use gitback in this fleet can read it.");
  if (!git) return remark("You are in no repository, so nothing has been pushed.");
  if ((await git.run(["remote"])).lines.includes(REMOTE)) {
    warn(`the repository has a remote "${REMOTE}" already, which is left as it is`);
  } else await git.run(["remote", "add", REMOTE, urlOf(project)]);
  if (push) await pushAll({ session, project }, git);
}

export async function push(
  state: StateFolder,
  handle: string | undefined,
  { repo = "." }: Options,
): Promise<void> {
  using session = await Session.begin(state);
  const git = await requireRepository(repo);
  const project = await session.open(handle ?? await remoteUrlOf(git), { join: true });
  await pushAll({ session, project }, git);
}

export async function list(state: StateFolder, { json }: Options): Promise<void> {
  using session = await Session.begin(state);
  const projects = await session.joined();
  if (json) printJson({ projects: projects.map(publicly) });
  else printProjects(projects);
}

export async function overview(state: StateFolder, { json }: Options): Promise<void> {
  using session = await Session.begin(state);
  using helper = await Helper.find();
  const [projects, pending] = [await session.joined(), pendingFiles().length];
  if (json) {
    const facts = { session_unlocked: Boolean(helper), pending_envelopes: pending };
    return printJson({ ...facts, projects: projects.map(publicly) });
  }
  printFacts({
    Puddle: helper ? paint("green", "unlocked") : "locked",
    Stored: formatBytes(projects.reduce((sum, { size }) => sum + size, 0)),
    Pending: pending > 0 ? count(pending, "envelope") : null,
  });
  print();
  printProjects(projects);
}

export async function status(
  state: StateFolder,
  reference: string,
  options: Options,
): Promise<void> {
  using session = await Session.begin(state);
  const project = await session.open(reference);
  const { project_id: id, refs, chain, setAside } = project;
  const { members, pushes, copies } = await session.node.call(forGitback.details, { id });
  if (options.json) {
    const shown = refs.map(({ divergedFrom, ...own }) => ({ ...own, diverged_from: divergedFrom }));
    const more = { refs: shown, members, pushes, set_aside: setAside, copies };
    return printJson({ ...publicly(project), ...more });
  }
  printFacts({
    URL: urlOf(project),
    Scope: project.scope,
    Founder: `ed25519:${project.founder}`,
    You: roleIn(project),
    Size: formatBytes(project.size),
    "Also on": copies.length > 0 ? listSome(copies) : paint("yellow", "no host that answers"),
    Supersedes: project.supersedes,
    "Goes on as": project.successor,
  });
  const section = (heading: string[], rows: string[][]): void => {
    if (rows.length === 0) return;
    print();
    printTable(heading, rows);
  };
  const rowsOf = (some: typeof pushes): string[][] =>
    some.map(({ at, by, ref, oid }) => [relativeTime(at), by.slice(0, 12), ref, oid ?? "deleted"]);
  section(["REF", "OBJECT"], refs.map(({ name, oid }) => [name, oid]));
  section(
    ["MEMBER", "ROLE", "STATUS", "EXPIRES", "TOKEN"],
    members.map((own) => [
      ...[own.puddle_pubkey.slice(0, 12), own.role, own.status],
      ...[relativeTime(own.expires_at), own.token_id],
    ]),
  );
  section(["PUSHED", "BY", "REF", "TO"], rowsOf(pushes.slice(0, 10)));
  section(["SET ASIDE", "BY", "REF", "TO"], rowsOf(setAside));
  warnOfDivergence(refs);
  if (chain) warnOfDepth(chain, "your");
}

async function pushAll(remote: Remote, git: Git): Promise<void> {
  const held = new Map(remote.project.refs.map(({ name, oid }) => [name, oid]));
  const format = "--format=%(refname) %(objectname)";
  const [changes, refused]: [RefChange[], string[]] = [[], []];
  for (const line of (await git.run(["for-each-ref", format, "refs/heads", "refs/tags"])).lines) {
    const [name, oid] = line.split(" ") as [string, string];
    const change = { name, oid, old: held.get(name) ?? null, force: false };
    if (change.old === oid) continue;
    const objection = await objectionTo(git, change);
    if (objection) refused.push(`${name} (${objection})`);
    else changes.push(change);
  }
  if (changes.length > 0) {
    const spread = await pushChanges(remote, git, changes);
    remark(`Pushed ${count(changes.length, "ref")}.`);
    tellOfCopies(spread);
    warnOfDivergence(spread.diverged);
  } else if (refused.length === 0) remark("There is nothing new to push.");
  if (refused.length === 0) return;
  throw new MusterError("conflict", `not pushed: ${listSome(refused)}`, {
    hint: "Fetch and merge, or force it with git push.",
  });
}

async function repositoryAt(path: string): Promise<Git | undefined> {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return undefined;
  const git = new Git({ cwd: path });
  return (await git.run(["rev-parse", "--git-dir"], { tolerate: [128] })).ok ? git : undefined;
}

async function requireRepository(path: string): Promise<Git> {
  const git = await repositoryAt(path);
  if (git) return git;
  throw new MusterError("notFound", `${path === "." ? "this" : path} is not a git repository`);
}

async function remoteUrlOf(git: Git): Promise<string> {
  const query = ["config", "--get-regexp", "^remote\\..*\\.url$", "^gitback://"];
  const urls = new Set(
    (await git.run(query, { tolerate: [1] })).lines.map((l) => l.split(" ")[1]!),
  );
  if (urls.size === 1) return [...urls][0]!;
  const message = `the repository has ${urls.size === 0 ? "no" : "more than one"} gitback remote`;
  throw new MusterError("invalid", message, { hint: "Give the project's handle." });
}

function printProjects(projects: ProjectSummary[]): void {
  if (projects.length === 0) return remark("You have joined no project on this host.");
  printTable(
    ["HANDLE", "ID", "SCOPE", "YOU", "PUSHED", "NOTE"],
    projects.map((own) => [
      ...[own.handle, own.project_id, own.scope, roleIn(own), relativeTime(own.pushedAt)],
      paint(
        "yellow",
        [
          own.successor && "re-founded",
          own.diverged > 0 && `${own.diverged} diverged`,
          own.setAside.length > 0 && `${own.setAside.length} set aside`,
        ].filter(Boolean).join(", "),
      ),
    ]),
  );
}

function roleIn({ chain, standing }: ProjectSummary): string {
  return chain ? standing === "active" ? roleOf(chain) : standing : "reader";
}

/** For `--json`. */
function publicly(project: ProjectSummary): Record<string, unknown> {
  const { project_id, handle, scope, supersedes, chain } = project;
  return {
    ...{ project_id, handle, scope, supersedes },
    url: urlOf(project),
    founder_puddle_pubkey: project.founder,
    superseded_by: project.successor,
    role: roleIn(project),
    chain_depth: chain?.steps.length ?? null,
    diverged_refs: project.diverged,
    last_push_at: project.pushedAt,
    size_bytes: project.size,
  };
}
