import { resolve } from "node:path";
import { api } from "../../../contract/api.ts";
import { type Diagnosis, diagnosisOf, STANDING_CHECKS } from "../../../contract/doctor.ts";
import { type Check, type Finding, runCheck, skip } from "../../platform/checks.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Feature } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import type { Identity } from "../../platform/pki/identity.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import { fleetChecks, type FleetDeps } from "./fleet_checks.ts";
import { doctorPages } from "./pages/mod.tsx";
import { judgeDisk, judgeTls } from "./server_checks.ts";

export { judgeDisk, judgeSecrets, judgeTls } from "./server_checks.ts";

interface Deps extends FleetDeps {
  root: string;
  db: Database;
  identity: Identity;
  settings: Settings;
  standby: boolean;
  /** Those of every feature, this one among them. */
  allChecks(): Check[];
}

/** Runs every feature's checks. */
export function createDoctor(deps: Deps): Feature {
  const { root, db, identity, settings, clock } = deps;
  const diagnose = async (): Promise<Diagnosis> => {
    const supplied = deps.allChecks().map((check) =>
      deps.standby && check.scope !== "server"
        ? { ...check, run: () => skip("envoys report to the primary") }
        : check
    );
    const standing = Object.entries(STANDING_CHECKS).map(([name, scope]): Check =>
      supplied.find((own) => own.name === name) ??
        { name, scope, run: () => skip("this is not set up") }
    );
    const checks = [...new Set([...standing, ...supplied])];
    return diagnosisOf(await Promise.all(checks.map((check) => runCheck(check))));
  };
  return {
    pages: doctorPages,
    routes: [handle(api.doctor, diagnose)],
    checks: [
      {
        name: "database",
        scope: "server",
        run(): Promise<Finding> {
          db.write((tx) => tx.get("SELECT count(*) FROM migrations"));
          return judgeDisk(resolve(root, settings.database.dsn));
        },
      },
      { name: "tls", scope: "server", run: () => judgeTls(identity, settings, clock()) },
      ...fleetChecks(deps),
    ],
  };
}
