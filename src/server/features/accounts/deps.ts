import type { Clock } from "../../../lib/clock.ts";
import type { Database } from "../../platform/database/database.ts";
import type { AuthSettings } from "../../platform/settings/auth.ts";
import type { Sessions } from "./sessions.ts";
import type { Throttle } from "./throttle.ts";

/** What the routes that deal in credentials share. */
export interface CredentialDeps {
  db: Database;
  auth: AuthSettings;
  sessions: Sessions;
  throttle: Throttle;
  clock: Clock;
}
