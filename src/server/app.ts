/** The one place that wires features together. */
import { resolve } from "node:path";
import type { Clock } from "../lib/clock.ts";
import { thisExecutable } from "../lib/executable.ts";
import type { Log } from "../lib/log.ts";
import { NO_COMPLIANCE } from "../policy/compliance/load.ts";
import { createConsole } from "./console/router.ts";
import { accountsMigrations, createAccounts } from "./features/accounts/mod.ts";
import { createAssistant } from "./features/assistant/mod.ts";
import { createAudit } from "./features/audit/mod.ts";
import { createBackup } from "./features/backup/mod.ts";
import { Agents, createBootstrap } from "./features/bootstrap/mod.ts";
import { createCertificates } from "./features/certificates/mod.ts";
import {
  type Compliance,
  complianceMigrations,
  createCompliance,
} from "./features/compliance/mod.ts";
import { configMigrations, createConfig } from "./features/config/mod.ts";
import { createDatabaseAdmin } from "./features/database/mod.ts";
import { createCurator, curatorMigrations } from "./features/curator/mod.ts";
import { createDefinitions } from "./features/definitions/mod.ts";
import { createDocs } from "./features/docs/mod.ts";
import { createDoctor } from "./features/doctor/mod.ts";
import { createDocuments, documentsMigrations } from "./features/documents/mod.ts";
import { createEnrollment, enrollmentMigrations } from "./features/enrollment/mod.ts";
import { createEnvoys, envoysMigrations } from "./features/envoys/mod.ts";
import { createExports } from "./features/exports/mod.ts";
import { createLicense } from "./features/license/mod.ts";
import { createFilecast, filecastMigrations } from "./features/filecast/mod.ts";
import { createLink, type Link, linkMigrations, Questions } from "./features/link/mod.ts";
import { createMetrics } from "./features/metrics/mod.ts";
import { createNotifications, notificationsMigrations } from "./features/notifications/mod.ts";
import { createOpsPuddle } from "./features/ops_puddle/mod.ts";
import { createOverview, overviewMigrations } from "./features/overview/mod.ts";
import { type Contact, createPeers, type Peers, type PeerState } from "./features/peers/mod.ts";
import { createPoolq, poolqMigrations } from "./features/poolq/mod.ts";
import { createPuddles, puddlesMigrations } from "./features/puddles/mod.ts";
import { createQuery } from "./features/query/mod.ts";
import { createReboots, rebootsMigrations } from "./features/reboots/mod.ts";
import { createRisk, riskMigrations } from "./features/risk/mod.ts";
import { createRuns, runsMigrations } from "./features/runs/mod.ts";
import { createSandgorgon, sandgorgonMigrations } from "./features/sandgorgon/mod.ts";
import { createSchedules, schedulesMigrations } from "./features/schedules/mod.ts";
import { createScrier, scrierMigrations } from "./features/scrier/mod.ts";
import { createSecrets, secretsMigrations, SecretSupply } from "./features/secrets/mod.ts";
import { createSnapshots } from "./features/snapshots/mod.ts";
import { createFolders } from "./features/folders/mod.ts";
import { createGitback } from "./features/gitback/mod.ts";
import { createSpanner, type Spanner, spannerMigrations } from "./features/spanner/mod.ts";
import { createSwarm, swarmMigrations } from "./features/swarm/mod.ts";
import { createSystem } from "./features/system/mod.ts";
import { createTargets } from "./features/targets/mod.ts";
import { createTasks, tasksMigrations } from "./features/tasks/mod.ts";
import { createCustomTraits, createTraits, traitsMigrations } from "./features/traits/mod.ts";
import { createTrust, trustMigrations } from "./features/trust/mod.ts";
import { createUpdates, updatesMigrations } from "./features/updates/mod.ts";
import { createWorkflows, workflowsMigrations } from "./features/workflows/mod.ts";
import type { Database } from "./platform/database/database.ts";
import type { Migrations } from "./platform/database/migrations.ts";
import { Events, eventsMigrations } from "./platform/events.ts";
import type { Feature } from "./platform/feature.ts";
import { Holdings } from "./platform/holdings.ts";
import type { Handler } from "./platform/http/handler.ts";
import { createRouter, type Router } from "./platform/http/router.ts";
import { Metrics } from "./platform/metrics.ts";
import { ownFiles } from "./platform/own_files.ts";
import type { Identity } from "./platform/pki/identity.ts";
import type { SigningKeys } from "./platform/pki/signing_keys.ts";
import type { Setup } from "./platform/settings/load.ts";

export const MIGRATIONS: readonly Migrations[] = [
  eventsMigrations,
  accountsMigrations,
  envoysMigrations,
  overviewMigrations,
  linkMigrations,
  trustMigrations,
  enrollmentMigrations,
  runsMigrations,
  traitsMigrations,
  secretsMigrations,
  rebootsMigrations,
  notificationsMigrations,
  configMigrations,
  swarmMigrations,
  filecastMigrations,
  puddlesMigrations,
  curatorMigrations,
  poolqMigrations,
  tasksMigrations,
  workflowsMigrations,
  schedulesMigrations,
  scrierMigrations,
  sandgorgonMigrations,
  updatesMigrations,
  documentsMigrations,
  complianceMigrations,
  riskMigrations,
  spannerMigrations,
];

export interface Platform extends Setup {
  db: Database;
  identity: Identity;
  keys: SigningKeys;
  /** Where others reach this server. */
  addresses: { api: string; grpc: string };
  /** Its role, and what it knows of its peers. */
  peering: { state: PeerState; contacts: Contact[]; stopping: AbortSignal };
  clock: Clock;
  log: Log;
}

export interface App {
  router: Router;
  link: Link;
  peers: Peers;
  features: Feature[];
}

export async function createApp(platform: Platform): Promise<App> {
  const { root, settings, db, identity, keys, addresses, clock, log } = platform;
  const apiUrl = addresses.api;

  const accounts = createAccounts({ root, db, settings, apiUrl, ca: identity.ca, clock, log });
  const metrics = new Metrics();
  const events = new Events(db, clock);
  const fleet = createEnvoys({ db, events, settings, metrics, clock, log });
  const { envoys } = fleet;
  const notifications = createNotifications({
    ...platform,
    events,
    envoys,
    apiUrl,
    metrics,
    compliance: () => compliance,
  });
  const link = createLink({ db, envoys, settings, metrics, clock, log });
  const trust = createTrust({ db, link, keys, addresses, ca: identity.ca, clock });
  const questions = new Questions(link, keys.policy, clock);
  const traits = createTraits({ db, envoys, link, clock });
  const targets = createTargets({ db, envoys });
  const supply = new SecretSupply({ ...platform, events });
  const runs = createRuns({ db, events, envoys, link, settings, clock, log });
  const config = await createConfig(
    {
      ...platform,
      events,
      envoys,
      link,
      questions,
      traits,
      targets,
      supply,
      metrics,
      runs: runs.store,
    },
  );

  const { authenticate } = accounts;
  const swarm = await createSwarm({
    ...platform,
    envoys,
    link,
    signer: keys.policy,
    authenticate,
    metrics,
  });
  const puddles = createPuddles({ db, swarm, clock });
  const curator = createCurator({ ...platform, swarm, puddles, questions });

  const published = () => config.tree()?.definitions;
  const definitions = createDefinitions({ root, published, settings, log });
  const running = { db, envoys, targets, catalog: definitions.catalog, settings, clock, log };
  const tasks = createTasks({ ...running, link, signer: keys.policy });
  const workflows = createWorkflows({ ...running, tasks });

  const stated = () => config.tree()?.compliance ?? NO_COMPLIANCE;
  const documents = createDocuments({ ...platform, stated });
  const observed = {
    ...platform,
    envoys,
    traits,
    events,
    runs: runs.store,
    policyOf: config.policyOf,
  };
  const compliance: Compliance = createCompliance({
    ...observed,
    stated,
    documents,
    onRun: runs.onRun,
  });
  const agents = new Agents(resolve(root, settings.paths.agent_dist), thisExecutable().path);
  const standby = platform.peering.state.now.role === "peer";
  const opsPuddle = createOpsPuddle({ ...platform, caOf: (url) => spanner.caOf(url) });
  const spanner: Spanner = createSpanner({
    ...observed,
    ...{ link, trust, supply, config, metrics, standby },
    puddle: opsPuddle.puddle,
    stopping: platform.peering.stopping,
  });
  const { referrals, elsewhere, boltId } = spanner;
  const license = createLicense({ root, envoys, settings, elsewhere, metrics, clock });
  const holdings = new Holdings(root, settings.database.dsn, () => [
    ...ownFiles(platform),
    ...features.flatMap(({ keeps }) => keeps ?? []),
  ]);
  const backups = createBackup({ ...platform, holdings, standby, metrics });
  const peers = createPeers({
    ...platform,
    ...platform.peering,
    migrations: MIGRATIONS,
    configVersion: config.version,
    holdings,
    trust,
    backups,
    metrics,
  });

  const features: Feature[] = [
    accounts,
    fleet,
    config,
    createOverview({ db, envoys, targets, settings, clock, log }),
    createDocs({ root, settings }),
    createDoctor({
      ...platform,
      envoys,
      link,
      standby,
      allChecks: () => features.flatMap(({ checks }) => checks ?? []),
    }),
    createAudit({ db, clock }),
    documents,
    compliance,
    createExports(observed),
    createRisk(observed),
    createEnrollment({ ...platform, envoys, trust, license, referrals, apiUrl }),
    createBootstrap({ identity, apiUrl, agents }),
    createUpdates({ db, envoys, link, targets, agents, keys, clock, log }),
    createCertificates({ db, envoys, link, identity, settings, metrics, clock, log }),
    createDatabaseAdmin({ db, settings, clock, log }),
    license,
    backups,
    peers,
    spanner,
    opsPuddle,
    runs,
    createMetrics({ db, metrics }),
    traits,
    createSecrets({ ...platform, supply, audienceOf: config.audienceOf }),
    createSnapshots({ db, envoys, questions }),
    notifications,
    createAssistant({
      ...platform,
      envoys,
      supply,
      config,
      runs: runs.store,
      handlers: () => handlers,
    }),
    definitions,
    tasks,
    workflows,
    createSchedules({ ...running, tasks, workflows }),
    createQuery({ db, link, targets }),
    await createCustomTraits({
      db,
      link,
      signer: keys.policy,
      clock,
      log,
      folder: resolve(root, settings.paths.custom_traits),
    }),
    createScrier({
      ...platform,
      envoys,
      link,
      questions,
      metrics,
      apiUrl,
      authenticate,
    }),
    swarm,
    createFilecast({ ...platform, envoys, targets, swarm }),
    puddles,
    curator,
    createPoolq({ ...platform, swarm }),
    createGitback({ swarm, puddles, clock }),
    createFolders({ ...platform, envoys, swarm, puddles, questions }),
    createReboots({ db, envoys, link, clock }),
    createSandgorgon({ ...platform, envoys, referrals, targets, agents, apiUrl, metrics }),
    createSystem({
      mounted: (route) => handlers.some((handler) => handler.route === route),
      boltId,
    }),
  ];
  const handlers: Handler[] = features.flatMap(({ routes }) => routes ?? []).map(peers.guard);
  const otherwise = createConsole({ root, features, handlers, authenticate, settings, clock, log });
  const rest = createRouter(handlers, { authenticate, otherwise, metrics, log });
  const router: Router = (request, source) =>
    !peers.standby && curator.s3(request, source) || rest(request, source);
  return { router, link, peers, features };
}
