import type { z } from "zod/v4";
import { section } from "../../../lib/scalars.ts";
import { aiSettings } from "./ai.ts";
import { authSettings, checkAuthMethod } from "./auth.ts";
import { backupSettings } from "./backup.ts";
import { bootstrapSettings } from "./bootstrap.ts";
import { checkinSettings, rateLimitSettings, tuningSettings } from "./checkin.ts";
import { complianceSettings, exportSettings, grcSettings, riskSettings } from "./compliance.ts";
import { brandingSettings, grafanaSettings, i18nSettings } from "./console.ts";
import { databaseSettings } from "./database.ts";
import { integrationsSettings } from "./integrations.ts";
import { licenseSettings } from "./license.ts";
import { maintenanceSettings } from "./maintenance.ts";
import { pathsSettings } from "./paths.ts";
import { checkPeers, peersSettings } from "./peers.ts";
import { publishSettings } from "./publish.ts";
import { sandgorgonSettings } from "./sandgorgon.ts";
import { scrierSettings } from "./scrier.ts";
import { secretsSettings, watcherSettings } from "./secrets.ts";
import { logSettings, serverSettings } from "./server.ts";
import { notificationsSettings, smtpSettings } from "./smtp.ts";
import { checkSpanner, spannerSettings } from "./spanner.ts";
import { streamEditSettings } from "./stream_edit.ts";
import { swarmSettings } from "./swarm.ts";
import { taskSettings } from "./task.ts";

/** All of `server.yaml`. The example file and the reference page are generated from it. */
export const settingsSchema = section({
  server: serverSettings,
  auth: authSettings,
  branding: brandingSettings,
  grafana: grafanaSettings,
  i18n: i18nSettings,
  database: databaseSettings,
  backup: backupSettings,
  peers: peersSettings,
  spanner: spannerSettings,
  secrets: secretsSettings,
  watcher: watcherSettings,
  publish: publishSettings,
  bootstrap: bootstrapSettings,
  checkin: checkinSettings,
  tuning: tuningSettings,
  rate_limit: rateLimitSettings,
  maintenance: maintenanceSettings,
  task: taskSettings,
  smtp: smtpSettings,
  integrations: integrationsSettings,
  notifications: notificationsSettings,
  ai: aiSettings,
  license: licenseSettings,
  paths: pathsSettings,
  stream_edit: streamEditSettings,
  scrier: scrierSettings,
  sandgorgon: sandgorgonSettings,
  compliance: complianceSettings,
  export: exportSettings,
  grc: grcSettings,
  risk: riskSettings,
  swarm: swarmSettings,
  log: logSettings,
}).superRefine(checkAuthMethod).superRefine(checkPeers).superRefine(checkSpanner);

/** Durations are in milliseconds. Paths are as written, and start at the server's folder. */
export type Settings = z.output<typeof settingsSchema>;
