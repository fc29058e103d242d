import type { Command } from "commander";
import { addApiCommand } from "./api.ts";
import { addAskCommand } from "./ask.ts";
import { addAgentCommands } from "./agent.ts";
import { addAuditCommands } from "./audit.ts";
import { addBackupCommands } from "./backup.ts";
import { addComplianceCommands } from "./compliance.ts";
import { addConfigCommands } from "./config.ts";
import { addDbCommands } from "./db.ts";
import { addEnrollTokenCommands } from "./enroll_token.ts";
import { addEnvoysCommands } from "./envoys.ts";
import { addExportCommands } from "./export.ts";
import { addInventoryCommand } from "./inventory.ts";
import { addLicenseCommands } from "./license.ts";
import { addLoginCommands } from "./login.ts";
import { addNotifyCommands } from "./notify.ts";
import { addFleetCommands } from "./overview.ts";
import { addPeerCommands } from "./peer.ts";
import { addQueryCommand } from "./query.ts";
import { addRiskCommands } from "./risk.ts";
import { addSandgorgonCommands } from "./sandgorgon.ts";
import { addSchedulesCommands } from "./schedules.ts";
import { addScrierCommands } from "./scrier.ts";
import { addSecretsCommands } from "./secrets.ts";
import type { OpenOffline } from "./secrets_session.ts";
import { addSpannerCommands } from "./spanner.ts";
import type { OpenOpsPuddle } from "./spanner_ops_puddle.ts";
import { addSwarmCommands } from "./swarm.ts";
import { addTaskCommands } from "./task.ts";
import { addRebootsCommands } from "./reboots.ts";
import { addTokensCommands } from "./tokens.ts";
import { addUsersCommands } from "./users.ts";
import { addWorkflowCommands } from "./workflow.ts";

/** Adds the commands that work through a server's API. */
export function addOperatorCommands(
  program: Command,
  offlineSecrets: OpenOffline,
  offlineOpsPuddle: OpenOpsPuddle,
): void {
  addEnrollTokenCommands(program);
  addFleetCommands(program);
  addEnvoysCommands(program);
  addInventoryCommand(program);
  addConfigCommands(program);
  addSecretsCommands(program, offlineSecrets);
  addTaskCommands(program);
  addWorkflowCommands(program);
  addSchedulesCommands(program);
  addQueryCommand(program);
  addRebootsCommands(program);
  addScrierCommands(program);
  addSandgorgonCommands(program);
  addSwarmCommands(program);
  addNotifyCommands(program);
  addAskCommand(program);
  addAuditCommands(program);
  addComplianceCommands(program);
  addRiskCommands(program);
  addExportCommands(program);
  addDbCommands(program);
  addLicenseCommands(program);
  addAgentCommands(program);
  addBackupCommands(program);
  addPeerCommands(program);
  addSpannerCommands(program, offlineOpsPuddle);
  addUsersCommands(program);
  addTokensCommands(program);
  addLoginCommands(program);
  addApiCommand(program);
}
