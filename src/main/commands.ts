import type { Command } from "commander";
import { API_GROUPS, type Groups, programOf } from "../cli/mod.ts";
import { addCompletionCommand } from "../lib/command_line.ts";
import { addBackupReaders, addPeerKey, addServerCommands } from "../server/commands/mod.ts";

/** Beside the operator's own, those that can work on a server's folder, and the envoy's. */
const GROUPS: Groups = {
  "init server database-job": addServerCommands,
  ...API_GROUPS,
  secrets: async (program) =>
    (await import("../cli/secrets.ts")).addSecretsCommands(
      program,
      async (root) => (await import("../server/commands/offline_secrets.ts")).offlineSecrets(root),
    ),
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
  doctor: async (program) =>
    (await import("../cli/doctor.ts")).addDoctorCommand(
      program,
      async (...about) =>
        (await import("../server/commands/offline_doctor.ts")).offlineDoctor(...about),
    ),
  envoy: async (program) =>
    (await import("../envoy/commands/mod.ts")).defineEnvoyCommands(program.command("envoy")),
};

/** Every command of `muster`, or just the group that has this first word. */
export async function musterCommands(word?: string): Promise<Command> {
  return addCompletionCommand(await programOf(GROUPS, word));
}
