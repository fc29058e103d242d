import { accountsApi } from "./accounts.ts";
import { assistantApi } from "./assistant.ts";
import { agentUpdatesApi } from "./agent_updates.ts";
import { auditApi } from "./audit.ts";
import { backupApi } from "./backup.ts";
import { bootstrapApi } from "./bootstrap.ts";
import { complianceApi } from "./compliance.ts";
import { configApi } from "./config.ts";
import { configHistoryApi } from "./config_history.ts";
import { configOrphansApi } from "./config_orphans.ts";
import { configPlanApi } from "./config_plan.ts";
import { configRolloutApi } from "./config_rollout.ts";
import { configTraceApi } from "./config_trace.ts";
import { databaseApi } from "./database.ts";
import { definitionsApi } from "./definitions.ts";
import { doctorApi } from "./doctor.ts";
import { documentsApi } from "./documents.ts";
import { enrollmentApi } from "./enrollment.ts";
import { envoysApi } from "./envoys.ts";
import { exportsApi } from "./exports.ts";
import { fileSnapshotsApi } from "./file_snapshots.ts";
import { movesApi } from "./moves.ts";
import { notificationsApi } from "./notifications.ts";
import { licenseApi } from "./license.ts";
import { opsPuddleApi } from "./ops_puddle.ts";
import { overviewApi } from "./overview.ts";
import { peersApi } from "./peers.ts";
import { queryApi } from "./query.ts";
import { rebootsApi } from "./reboots.ts";
import { riskApi } from "./risk.ts";
import { runsApi } from "./runs.ts";
import { sandgorgonApi } from "./sandgorgon.ts";
import { schedulesApi } from "./schedules.ts";
import { scrierApi } from "./scrier.ts";
import { secretsApi } from "./secrets.ts";
import { signInApi } from "./sign_in.ts";
import { spannerApi } from "./spanner.ts";
import { exchangeApi } from "./spanner_exchange.ts";
import { spannerStacksApi } from "./spanner_stacks.ts";
import { swarmApi } from "./swarm.ts";
import { curatorApi } from "./swarm_curator.ts";
import { filecastApi } from "./swarm_filecast.ts";
import { gitbackApi } from "./swarm_gitback.ts";
import { poolqApi } from "./swarm_poolq.ts";
import { puddleApi } from "./swarm_puddle.ts";
import { syncApi } from "./swarm_sync.ts";
import { systemApi } from "./system.ts";
import { taskResultsApi } from "./task_results.ts";
import { tasksApi } from "./tasks.ts";
import { traitsApi } from "./traits.ts";
import { workflowsApi } from "./workflows.ts";

/** Every route, by the name of its client method and OpenAPI operation. */
export const api = {
  ...systemApi,
  ...doctorApi,
  ...peersApi,
  ...spannerApi,
  ...exchangeApi,
  ...movesApi,
  ...opsPuddleApi,
  ...spannerStacksApi,
  ...backupApi,
  ...agentUpdatesApi,
  ...licenseApi,
  ...databaseApi,
  ...signInApi,
  ...accountsApi,
  ...auditApi,
  ...complianceApi,
  ...documentsApi,
  ...exportsApi,
  ...riskApi,
  ...bootstrapApi,
  ...enrollmentApi,
  ...envoysApi,
  ...overviewApi,
  ...runsApi,
  ...traitsApi,
  ...rebootsApi,
  ...scrierApi,
  ...sandgorgonApi,
  ...taskResultsApi,
  ...tasksApi,
  ...workflowsApi,
  ...definitionsApi,
  ...schedulesApi,
  ...queryApi,
  ...notificationsApi,
  ...assistantApi,
  ...configApi,
  ...configHistoryApi,
  ...configOrphansApi,
  ...configPlanApi,
  ...configRolloutApi,
  ...configTraceApi,
  ...fileSnapshotsApi,
  ...swarmApi,
  ...filecastApi,
  ...puddleApi,
  ...curatorApi,
  ...poolqApi,
  ...gitbackApi,
  ...syncApi,
  ...secretsApi,
};
