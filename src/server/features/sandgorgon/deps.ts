import type { Clock } from "../../../lib/clock.ts";
import type { Log } from "../../../lib/log.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Metrics } from "../../platform/metrics.ts";
import type { Identity } from "../../platform/pki/identity.ts";
import type { SecretBackend } from "../../platform/secrets/backend.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Agents } from "../bootstrap/mod.ts";
import type { Referrals } from "../enrollment/mod.ts";
import type { Registry } from "../envoys/mod.ts";
import type { Targets } from "../targets/mod.ts";

export interface Deps {
  root: string;
  db: Database;
  envoys: Registry;
  referrals: Referrals;
  targets: Targets;
  agents: Agents;
  secretBackend: SecretBackend;
  identity: Identity;
  apiUrl: string;
  settings: Settings;
  metrics: Metrics;
  clock: Clock;
  log: Log;
}
