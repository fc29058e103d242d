import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { localAddressFile } from "../../contract/local_access.ts";
import { type Address, formatAddress, isWildcardHost } from "../../lib/address.ts";
import { MusterError } from "../../lib/errors.ts";
import { lockHolder, tryLock } from "../../lib/lock_file.ts";
import { createLog } from "../../lib/log.ts";
import { shutdownSignal, untilAborted } from "../../lib/shutdown.ts";
import { VERSION } from "../../lib/version.ts";
import { createApp, MIGRATIONS } from "../app.ts";
import { auditHeadPath, Database } from "../platform/database/database.ts";
import { listenGrpc } from "../platform/grpc_host.ts";
import { listenHttp } from "../platform/http/host.ts";
import { loadIdentity } from "../platform/pki/identity.ts";
import { loadSigningKeys } from "../platform/pki/signing_keys.ts";
import { SettingsFile } from "../platform/settings/load.ts";
import { advertisedHost } from "../platform/settings/names.ts";
import { passphraseFrom } from "./passphrase.ts";

/** Runs the server until it is asked to stop, then drains it. */
export async function serve(options: { passphraseStdin?: boolean }): Promise<void> {
  const clock = Date.now;
  const setup = await new SettingsFile().load(passphraseFrom(options));
  const stopping = shutdownSignal();
  const { root, settings } = setup;
  const { api_listen, grpc_listen } = settings.server;
  const log = createLog(settings.log);
  using _lock = lockFolder(root);
  const databasePath = resolve(root, settings.database.dsn);
  refuseIfDatabaseIsLost(root, databasePath);
  const keys = loadSigningKeys(root);
  const identity = await loadIdentity(setup, clock(), log);

  // The ports come before the database, so that a port in use leaves it untouched.
  const http = await listenHttp(api_listen, identity);
  const grpc = await listenGrpc(settings, identity);
  using db = new Database({
    path: databasePath,
    migrations: MIGRATIONS,
    readers: settings.database.max_open_conns,
    clock,
    log,
  });
  const advertised = (listen: Address, port: number): string =>
    formatAddress({ host: advertisedHost(settings, listen), port });
  const addresses = {
    api: `https://${advertised(api_listen, http.port)}`,
    grpc: advertised(grpc_listen, grpc.port),
  };
  const { router, link, features } = await createApp(
    { ...setup, db, identity, keys, addresses, clock, log },
  );

  const localHost = isWildcardHost(api_listen.host) ? "127.0.0.1" : api_listen.host;
  localAddressFile(root).write({
    url: `https://${formatAddress({ host: localHost, port: http.port })}`,
    ca: identity.ca,
    serverName: advertisedHost(settings, api_listen),
  });
  const drained = new AbortController();
  const background = Promise.all(features.map(({ run }) => run?.(drained.signal)));
  grpc.serve({ connect: link.connect.bind(link), fetchContent: link.fetchContent.bind(link) });
  http.serve(router);
  log.info("muster is serving", { version: VERSION, ...addresses, folder: root });

  await Promise.race([untilAborted(stopping), background.then(() => untilAborted(stopping))]);
  log.info("shutting down");
  await http.close();
  link.close();
  await grpc.close();
  drained.abort();
  await background;
  log.info("stopped");
}

export function lockFolder(root: string): Disposable {
  const path = join(root, "server.lock");
  const lock = tryLock(path);
  if (lock) return lock;
  throw new MusterError(
    "conflict",
    `another server, process ${lockHolder(path)}, is already running on ${root}`,
  );
}

/** A new database would know no envoy, and would let anyone become the first admin again. */
export function refuseIfDatabaseIsLost(root: string, path: string): void {
  const traces = [localAddressFile(root).path, auditHeadPath(path)].filter((trace) =>
    existsSync(trace)
  );
  if (existsSync(path) || traces.length === 0) return;
  throw new MusterError(
    "notFound",
    `this server has run before, and its database ${path} (database.dsn) is missing`,
    {
      hint: `Put it back, or correct the setting. To start afresh, delete ${traces.join(" and ")}.`,
    },
  );
}
