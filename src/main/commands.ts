import { Command } from "commander";
import { addCompletionCommand } from "../lib/command_line.ts";
import { VERSION } from "../lib/version.ts";
import { addBackupReaders, addPeerKey, addServerCommands } from "../server/commands/mod.ts";

type Add = (program: Command) => unknown;

/** What adds each command, under its first word or words, in the order of `--help`. */
const GROUPS: Readonly<Record<string, Add>> = {
  "init server database-job": addServerCommands,
  "enroll-token": async (program) =>
    (await import("../cli/enroll_token.ts")).addEnrollTokenCommands(program),
  fleet: async (program) => (await import("../cli/overview.ts")).addFleetCommands(program),
  envoys: async (program) => (await import("../cli/envoys.ts")).addEnvoysCommands(program),
  inventory: async (program) => (await import("../cli/inventory.ts")).addInventoryCommand(program),
  config: async (program) => (await import("../cli/config.ts")).addConfigCommands(program),
  secrets: async (program) =>
    (await import("../cli/secrets.ts")).addSecretsCommands(
      program,
      async (root) => (await import("../server/commands/offline_secrets.ts")).offlineSecrets(root),
    ),
  task: async (program) => (await import("../cli/task.ts")).addTaskCommands(program),
  workflow: async (program) => (await import("../cli/workflow.ts")).addWorkflowCommands(program),
  schedules: async (program) => (await import("../cli/schedules.ts")).addSchedulesCommands(program),
  query: async (program) => (await import("../cli/query.ts")).addQueryCommand(program),
  reboots: async (program) => (await import("../cli/reboots.ts")).addRebootsCommands(program),
  scrier: async (program) => (await import("../cli/scrier.ts")).addScrierCommands(program),
  sandgorgon: async (program) =>
    (await import("../cli/sandgorgon.ts")).addSandgorgonCommands(program),
  swarm: async (program) => (await import("../cli/swarm.ts")).addSwarmCommands(program),
  notify: async (program) => (await import("../cli/notify.ts")).addNotifyCommands(program),
  ask: async (program) => (await import("../cli/ask.ts")).addAskCommand(program),
  audit: async (program) => (await import("../cli/audit.ts")).addAuditCommands(program),
  compliance: async (program) =>
    (await import("../cli/compliance.ts")).addComplianceCommands(program),
  risk: async (program) => (await import("../cli/risk.ts")).addRiskCommands(program),
  export: async (program) => (await import("../cli/export.ts")).addExportCommands(program),
  db: async (program) => (await import("../cli/db.ts")).addDbCommands(program),
  license: async (program) => (await import("../cli/license.ts")).addLicenseCommands(program),
  agent: async (program) => (await import("../cli/agent.ts")).addAgentCommands(program),
  async backup(program): Promise<void> {
    (await import("../cli/backup.ts")).addBackupCommands(program);
    addBackupReaders(program);
  },
  async peer(program): Promise<void> {
    (await import("../cli/peer.ts")).addPeerCommands(program);
    addPeerKey(program);
  },
  spanner: async (program) =>
    (await import("../cli/spanner.ts")).addSpannerCommands(
      program,
      async (...about) =>
        (await import("../server/commands/offline_ops_puddle.ts")).offlineOpsPuddle(...about),
    ),
  users: async (program) => (await import("../cli/users.ts")).addUsersCommands(program),
  tokens: async (program) => (await import("../cli/tokens.ts")).addTokensCommands(program),
  "login logout": async (program) => (await import("../cli/login.ts")).addLoginCommands(program),
  api: async (program) => (await import("../cli/api.ts")).addApiCommand(program),
  doctor: async (program) =>
    (await import("../cli/doctor.ts")).addDoctorCommand(
      program,
      async (...about) =>
        (await import("../server/commands/offline_doctor.ts")).offlineDoctor(...about),
    ),
  envoy: async (program) =>
    (await import("../envoy/commands/mod.ts")).defineEnvoyCommands(program.command("envoy")),
};

/**
 * The program `muster`. Given the first word of a command it loads only that group, which starts
 * sooner. Given any other word, or none, it has every command.
 */
export async function musterCommands(word = ""): Promise<Command> {
  const program = new Command("muster").version(VERSION)
    .description("Keeps a fleet of hosts in the state that you declare");
  const named = Object.keys(GROUPS).find((words) => words.split(" ").includes(word));
  for (const add of named ? [GROUPS[named]!] : Object.values(GROUPS)) await add(program);
  return addCompletionCommand(program);
}
