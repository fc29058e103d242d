import { type Command, InvalidArgumentError, Option } from "commander";
import { printing, type State, verb } from "./define.ts";

const projects = () => import("../swarm/user/gitback/projects.ts");
const members = () => import("../swarm/user/gitback/members.ts");
const succession = () => import("../swarm/user/gitback/succession.ts");
const upkeep = () => import("../swarm/user/gitback/upkeep.ts");

export function addGitback(noun: Command, state: State): void {
  printing(verb(noun, "status", "Show your projects on this host, and what needs your attention"))
    .action(async (options) => (await projects()).overview(await state(), options));
  verb(noun, "purge", "Remove all your gitback state from this host", "--yes")
    .option("-y, --yes", "do not ask")
    .action(async (options) => (await upkeep()).purge(await state(), options));
  verb(noun, "gc-orphans", "As root, list the copies that nobody here has a use for", "--yes")
    .option("-y, --yes", "delete them")
    .action(async (options) => (await upkeep()).collectOrphans(await state(), options));
  const project = noun.command("project").description("Found, share and inspect projects");
  addProjects(project, state);
  addMembers(project, state);
  addSuccession(project, state);
  noun.command("sweep <user>", { hidden: true })
    .action(async (user) => (await upkeep()).sweepAs(await state(), user));
  noun.command("remote-helper <remote> [url]", { hidden: true })
    .action(async (remote, url) =>
      (await import("../swarm/user/gitback/remote_helper.ts"))
        .serveGit(await state(), url ?? remote)
    );
}

function addProjects(noun: Command, state: State): void {
  const repo = ["--repo <path>", "the repository (default: the one that you are in)"] as const;
  printing(
    verb(noun, "init <handle>", "Found a project, and push to it", "notes --scope members-only"),
  )
    .addOption(
      new Option("--scope <scope>", "who may read it, and which hosts keep it")
        .choices(["swarm-wide", "members-only"]).default("swarm-wide"),
    )
    .option(...repo)
    .option("--no-push", "push nothing yet")
    .action(async (handle, options) => (await projects()).init(await state(), handle, options));
  verb(noun, "push [handle]", "Push every branch and tag", "notes")
    .option(...repo)
    .action(async (handle, options) => (await projects()).push(await state(), handle, options));
  printing(verb(noun, "list", "List the projects that you have joined on this host"))
    .action(async (options) => (await projects()).list(await state(), options));
  printing(verb(noun, "status <project_id>", "Show a project's refs, members and pushes", "notes"))
    .action(async (project, options) => (await projects()).status(await state(), project, options));
}

const INVITATION = ["--invitation <file>", "what invite printed; - is standard input"] as const;

function addMembers(noun: Command, state: State): void {
  const inviting = "notes --puddle ed25519:KEY --role member --expires 30d";
  verb(noun, "invite <project_id>", "Issue a token, and print the invitation", inviting)
    .requiredOption("--puddle <key>", "theirs, from puddle status", hexArgument("ed25519:"))
    .addOption(
      new Option("--role <role>", "an admin may invite and revoke").choices(["admin", "member"])
        .makeOptionMandatory(),
    )
    .option("--expires <days>", "such as 30d (default: never)", daysArgument)
    .action(async (project, options) => (await members()).invite(await state(), project, options));
  verb(noun, "join <project_id>", "Keep a project on this host, as a member", "ID --invitation -")
    .option(...INVITATION)
    .action(async (project, options) => (await members()).join(await state(), project, options));
  verb(noun, "leave <project_id>", "Give up your token, on all your hosts", "notes --purge")
    .option("--purge", "delete this host's copy too")
    .option("-y, --yes", "do not ask")
    .action(async (project, options) => (await members()).leave(await state(), project, options));
  verb(noun, "revoke <project_id>", "End a token, and all issued under it", "notes --token-id ID")
    .requiredOption("--token-id <hex>", "from project status", hexArgument(""))
    .option("--reason <text>", "why, for the other members", "")
    .action(async (project, options) => (await members()).revoke(await state(), project, options));
}

function addSuccession(noun: Command, state: State): void {
  verb(noun, "reanchor <project_id>", "Carry on someone's project under your own key", "notes")
    .action(async (project) => (await succession()).reanchor(await state(), project));
  verb(noun, "re-found <project_id>", "Move your project to your new key, and close it", "notes")
    .option("--force", "although its chain is not at the cap")
    .action(async (project, options) =>
      (await succession()).refound(await state(), project, options)
    );
  verb(noun, "re-invite-all [project_id]", "Issue the members new tokens, from your present key")
    .action(async (project) => (await succession()).reinviteAll(await state(), project));
  verb(noun, "rejoin <project_id>", "Take up a new token, or follow a project that moved", "notes")
    .option(...INVITATION)
    .action(async (project, options) =>
      (await succession()).rejoin(await state(), project, options)
    );
}

function hexArgument(prefix: string): (text: string) => string {
  return (text) => {
    const hex = new RegExp(`^(?:${prefix})?([0-9a-f]{64})$`, "i").exec(text.trim())?.[1];
    if (hex) return hex.toLowerCase();
    throw new InvalidArgumentError("Give 64 hexadecimal digits.");
  };
}

function daysArgument(text: string): number {
  if (/^[1-9]\d{0,4}d?$/.test(text)) return parseInt(text);
  throw new InvalidArgumentError("Give a number of days, such as 30d.");
}
