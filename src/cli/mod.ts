import type { Command } from "commander";
import { addAskCommand } from "./ask.ts";
import { addAuditCommands } from "./audit.ts";
import { addComplianceCommands } from "./compliance.ts";
import { addConfigCommands } from "./config.ts";
import { addEnrollTokenCommands } from "./enroll_token.ts";
import { addEnvoysCommands } from "./envoys.ts";
import { addExportCommands } from "./export.ts";
import { addInventoryCommand } from "./inventory.ts";
import { addLoginCommands } from "./login.ts";
import { addNotifyCommands } from "./notify.ts";
import { addFleetCommands } from "./overview.ts";
import { addQueryCommand } from "./query.ts";
import { addRiskCommands } from "./risk.ts";
import { addSchedulesCommands } from "./schedules.ts";
import { addSecretsCommands } from "./secrets.ts";
import type { OpenOffline } from "./secrets_session.ts";
import { addTaskCommands } from "./task.ts";
import { addRebootsCommands } from "./reboots.ts";
import { addTokensCommands } from "./tokens.ts";
import { addUsersCommands } from "./users.ts";
import { addWorkflowCommands } from "./workflow.ts";

/** Adds the commands that work through a server's API. */
export function addOperatorCommands(program: Command, offlineSecrets: OpenOffline): void {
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
  addNotifyCommands(program);
  addAskCommand(program);
  addAuditCommands(program);
  addComplianceCommands(program);
  addRiskCommands(program);
  addExportCommands(program);
  addUsersCommands(program);
  addTokensCommands(program);
  addLoginCommands(program);
}
