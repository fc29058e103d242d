import { Command } from "commander";
import { VERSION } from "../lib/version.ts";

/** What adds some commands, under their first word or words, in the order of `--help`. */
export type Groups = Readonly<Record<string, (program: Command) => unknown>>;

/** The operator's commands that need none of the server's code. */
export const API_GROUPS: Groups = {
  "enroll-token": async (program) =>
    (await import("./enroll_token.ts")).addEnrollTokenCommands(program),
  fleet: async (program) => (await import("./overview.ts")).addFleetCommands(program),
  envoys: async (program) => (await import("./envoys.ts")).addEnvoysCommands(program),
  inventory: async (program) => (await import("./inventory.ts")).addInventoryCommand(program),
  config: async (program) => (await import("./config.ts")).addConfigCommands(program),
  task: async (program) => (await import("./task.ts")).addTaskCommands(program),
  workflow: async (program) => (await import("./workflow.ts")).addWorkflowCommands(program),
  schedules: async (program) => (await import("./schedules.ts")).addSchedulesCommands(program),
  query: async (program) => (await import("./query.ts")).addQueryCommand(program),
  reboots: async (program) => (await import("./reboots.ts")).addRebootsCommands(program),
  scrier: async (program) => (await import("./scrier.ts")).addScrierCommands(program),
  sandgorgon: async (program) => (await import("./sandgorgon.ts")).addSandgorgonCommands(program),
  swarm: async (program) => (await import("./swarm.ts")).addSwarmCommands(program),
  notify: async (program) => (await import("./notify.ts")).addNotifyCommands(program),
  ask: async (program) => (await import("./ask.ts")).addAskCommand(program),
  audit: async (program) => (await import("./audit.ts")).addAuditCommands(program),
  compliance: async (program) => (await import("./compliance.ts")).addComplianceCommands(program),
  risk: async (program) => (await import("./risk.ts")).addRiskCommands(program),
  export: async (program) => (await import("./export.ts")).addExportCommands(program),
  db: async (program) => (await import("./db.ts")).addDbCommands(program),
  license: async (program) => (await import("./license.ts")).addLicenseCommands(program),
  agent: async (program) => (await import("./agent.ts")).addAgentCommands(program),
  users: async (program) => (await import("./users.ts")).addUsersCommands(program),
  tokens: async (program) => (await import("./tokens.ts")).addTokensCommands(program),
  "login logout": async (program) => (await import("./login.ts")).addLoginCommands(program),
  api: async (program) => (await import("./api.ts")).addApiCommand(program),
};

/**
 * The program `muster`. Given the first word of a command it loads only that group, which starts
 * sooner. Given any other word, it has them all.
 */
export async function programOf(groups: Groups, word = ""): Promise<Command> {
  const program = new Command("muster").version(VERSION)
    .description("Keeps a fleet of hosts in the state that you declare");
  const named = Object.keys(groups).find((words) => words.split(" ").includes(word));
  for (const add of named ? [groups[named]!] : Object.values(groups)) await add(program);
  return program;
}
