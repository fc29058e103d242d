import type { Clock } from "../../../lib/clock.ts";
import type { Log } from "../../../lib/log.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Authenticate } from "../../platform/http/access.ts";
import type { Metrics } from "../../platform/metrics.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Registry } from "../envoys/mod.ts";
import type { Link, Questions } from "../link/mod.ts";

export interface Deps {
  root: string;
  db: Database;
  envoys: Registry;
  link: Link;
  questions: Questions;
  authenticate: Authenticate;
  apiUrl: string;
  settings: Pick<Settings, "scrier" | "database">;
  metrics: Metrics;
  clock: Clock;
  log: Log;
}
