import { api } from "../../../contract/api.ts";
import type { ConfigStatus } from "../../../contract/config.ts";
import type { Clock } from "../../../lib/clock.ts";
import type { Log } from "../../../lib/log.ts";
import type { Tree } from "../../../policy/tree/load.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Events } from "../../platform/events.ts";
import { type Feature, repeat } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import { inheritanceFile } from "../../platform/inheritance.ts";
import type { Metrics } from "../../platform/metrics.ts";
import type { SigningKeys } from "../../platform/pki/signing_keys.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Envoy, Registry } from "../envoys/mod.ts";
import type { Link, Questions } from "../link/mod.ts";
import type { RunStore } from "../runs/mod.ts";
import type { SecretSupply } from "../secrets/mod.ts";
import type { Targets } from "../targets/mod.ts";
import type { TraitChanges } from "../traits/mod.ts";
import { judgeConfig } from "./check.ts";
import { Configuration, originOf } from "./configuration.ts";
import { Distribution } from "./distribution.ts";
import { Freeze } from "./freeze.ts";
import { historyRoutes } from "./history_routes.ts";
import { LiveFolder } from "./live_folder.ts";
import { LoadHealth } from "./load_health.ts";
import { LookupRefresh } from "./lookup_refresh.ts";
import { Orphans } from "./orphans.ts";
import { configPages } from "./pages/mod.ts";
import { Planner } from "./planner.ts";
import { Rollouts } from "./rollout/rollouts.ts";
import { Sharing } from "./sharing.ts";
import { statusOf } from "./status.ts";
import { traceRoutes } from "./trace_routes.ts";

export { latestFiles } from "./blob_store.ts";
export { configMigrations } from "./migrations.ts";
export type { Sharing } from "./sharing.ts";

interface Deps {
  root: string;
  db: Database;
  events: Events;
  envoys: Registry;
  link: Link;
  questions: Questions;
  traits: TraitChanges;
  runs: RunStore;
  targets: Targets;
  supply: SecretSupply;
  keys: SigningKeys;
  metrics: Metrics;
  settings: Pick<Settings, "maintenance" | "publish">;
  clock: Clock;
  log: Log;
}

export interface Config extends Feature {
  /** The tree in force for the fleet at large, which one that is being staged is not yet. */
  tree(): Tree | undefined;
  /** What an envoy is being served, once any tree is. */
  policyOf(
    envoy: Envoy,
  ): { hash: string; configcrates: string[]; environment?: string } | undefined;
  /** What the trees being served need for a hostname, enrolled here or not, once there are any. */
  needsOf(hostname: string): { matched: boolean; secrets: string[] } | undefined;
  orphans: Pick<Orphans, "of">;
  version(): number;
  sharing: Sharing;
  /** How many envoys use or watch any of these secrets. */
  audienceOf(paths: readonly string[]): number;
}

const ROLLOUT_TICK_MS = 250;

/** Publishing a stacks tree, and getting its policies to the envoys. */
export async function createConfig(deps: Deps): Promise<Config> {
  const { db, envoys, link, clock, log } = deps;
  const distribution = new Distribution({ ...deps, signer: deps.keys.policy });
  const lookupRefresh = new LookupRefresh({ ...deps, distribution });
  const rollouts = new Rollouts({ ...deps, distribution });
  const planner = new Planner({ ...deps, distribution });
  const freeze = new Freeze(db, clock, deps.settings.maintenance.freeze_until);
  const orphans = new Orphans(db, envoys, link);
  const live = new LiveFolder(deps.root);
  const health = new LoadHealth(deps);
  const parts = { ...deps, distribution, lookupRefresh, rollouts, freeze, orphans, live, health };
  const configuration = new Configuration(parts);
  const sharing = new Sharing(db, configuration, rollouts);
  const status = (): ConfigStatus => statusOf({ ...parts, configuration });
  await configuration.start({ inherited: inheritanceFile(deps.root).read() !== undefined });
  deps.metrics.gauge("svc_config_version", "The version of the tree being served", {
    read: () => configuration.version?.version ?? 0,
  });
  deps.metrics.gauge("svc_config_healthy", "0 if the last load of a tree failed", {
    read: () => Number(health.lastError === ""),
  });
  return {
    tree: () => distribution.general?.served.tree,
    policyOf(envoy): ReturnType<Config["policyOf"]> {
      const policy = distribution.parcelFor(envoy)?.policy;
      if (!policy) return undefined;
      const { body: { hash }, configcrates, environment } = policy;
      return { hash, configcrates, environment };
    },
    needsOf(hostname): ReturnType<Config["needsOf"]> {
      const policies = distribution.editions.map(({ served }) => served.policyFor(hostname));
      const secrets = policies.flatMap((own) => [...own.usedSecrets, ...own.watchedSecrets]);
      return policies[0] && { matched: policies[0].matched, secrets: [...new Set(secrets)] };
    },
    orphans,
    sharing,
    version: () => configuration.version?.version ?? 0,
    audienceOf: (paths) =>
      envoys.active().filter((envoy) => {
        const policy = distribution.parcelFor(envoy)?.policy;
        return paths.some((path) =>
          policy?.usedSecrets.includes(path) || policy?.watchedSecrets.includes(path)
        );
      }).length,
    pages: configPages,
    checks: [{
      name: "config",
      scope: "server",
      run: () => judgeConfig(configuration, health, distribution.ahead()),
    }],
    takeOver: (tx) => rollouts.halt(tx),
    routes: [
      handle(api.configStatus, status),
      handle(api.reloadConfig, async ({ caller, query }) => {
        const outcome = await configuration.reload(caller, query.allow_unmatched);
        return { ...status(), ...outcome };
      }),
      handle(api.confirmConfig, ({ caller }) => configuration.confirm(caller)),
      handle(api.publishTree, ({ upload, query, caller }) => {
        const { canary, batch, timeout } = query;
        freeze.refusePublish();
        return live.withUpload(upload, async (files) => {
          await sharing.catchUp(query);
          return await configuration.publish(files, {
            actor: caller,
            origin: originOf(caller, query.origin),
            pulled: query.pulled,
            expectVersion: query.expect_version,
            allowUnmatched: query.allow_unmatched,
            force: query.force,
            staging: { canary, batch, timeout },
          });
        });
      }),
      handle(
        api.planTree,
        ({ upload, query, caller }) =>
          live.withUpload(upload, (files) => planner.plan(files, { ...query, actor: caller })),
      ),
      handle(api.getRollout, async ({ query }) => {
        // So that a failure is never shown as settled just before it is rolled back.
        await configuration.tendRollout().catch(() => {/* The next tick logs it. */});
        return rollouts.progress(query.version);
      }),
      handle(api.promoteRollout, async ({ caller }) => {
        await configuration.promote(caller);
        return rollouts.progress();
      }),
      handle(api.listOrphans, () => ({ envoys: orphans.list() })),
      ...historyRoutes({ ...deps, configuration, freeze }),
      ...traceRoutes({ envoys, distribution }),
    ],
    async run(signal): Promise<void> {
      const ticking = { name: "tending the rollout", everyMs: ROLLOUT_TICK_MS, log, signal };
      await Promise.all([
        lookupRefresh.run(signal),
        repeat(ticking, () => configuration.tendRollout()),
      ]);
    },
  };
}
