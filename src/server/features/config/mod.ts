import { api } from "../../../contract/api.ts";
import type { Clock } from "../../../lib/clock.ts";
import type { Log } from "../../../lib/log.ts";
import type { Tree } from "../../../policy/tree/load.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Feature } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import type { SigningKeys } from "../../platform/pki/signing_keys.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Registry } from "../envoys/mod.ts";
import type { Link } from "../link/mod.ts";
import { Configuration, originOf } from "./configuration.ts";
import { Distribution } from "./distribution.ts";
import { Freeze } from "./freeze.ts";
import { historyRoutes } from "./history_routes.ts";
import { LiveFolder } from "./live_folder.ts";
import { Orphans } from "./orphans.ts";
import { configPages } from "./pages/mod.ts";
import { traceRoutes } from "./trace_routes.ts";

export { configMigrations } from "./migrations.ts";

interface Deps {
  root: string;
  db: Database;
  envoys: Registry;
  link: Link;
  keys: SigningKeys;
  settings: Pick<Settings, "maintenance">;
  clock: Clock;
  log: Log;
}

/** Publishing a stacks tree, and getting its policies to the envoys. */
export async function createConfig(deps: Deps): Promise<Feature & { tree(): Tree | undefined }> {
  const distribution = new Distribution(deps.link, deps.keys.policy, deps.db);
  const freeze = new Freeze(deps.db, deps.clock, deps.settings.maintenance.freeze_until);
  const orphans = new Orphans(deps.db, deps.envoys, deps.link);
  const configuration = new Configuration({
    ...deps,
    distribution,
    freeze,
    orphans,
    live: new LiveFolder(deps.root),
  });
  await configuration.start();
  return {
    pages: configPages,
    tree: () => distribution.served?.tree,
    routes: [
      handle(api.configStatus, () => configuration.status()),
      handle(api.reloadConfig, async ({ caller }) => {
        const outcome = await configuration.reload(caller);
        return { ...configuration.status(), ...outcome };
      }),
      handle(
        api.publishTree,
        ({ upload, query, caller }) =>
          configuration.publish(upload, {
            actor: caller,
            origin: originOf(caller, query.origin),
            pulled: query.pulled,
            expectVersion: query.expect_version,
            allowUnmatched: query.allow_unmatched,
            force: query.force,
          }),
      ),
      handle(api.listOrphans, () => ({ envoys: orphans.list() })),
      ...historyRoutes({ ...deps, configuration, freeze }),
      ...traceRoutes({ envoys: deps.envoys, distribution }),
    ],
  };
}
