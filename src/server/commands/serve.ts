import { rmSync } from "node:fs";
import { resolve } from "node:path";
import { localAddressFile } from "../../contract/local_access.ts";
import { type Address, formatAddress, isWildcardHost } from "../../lib/address.ts";
import { createLog } from "../../lib/log.ts";
import { shutdownSignal } from "../../lib/shutdown.ts";
import { VERSION } from "../../lib/version.ts";
import { contactsFor, PeerState, takeDelivery } from "../features/peers/mod.ts";
import { copiesFolder } from "../platform/database/copy.ts";
import { refuseIfDatabaseIsLost } from "../platform/database/open.ts";
import { lockFolder } from "../platform/folder_lock.ts";
import { listenGrpc } from "../platform/grpc_host.ts";
import { listenHttp } from "../platform/http/host.ts";
import { loadIdentity } from "../platform/pki/identity.ts";
import { loadSigningKeys } from "../platform/pki/signing_keys.ts";
import { KEYRING } from "../platform/secrets/local_store.ts";
import { openBackend } from "../platform/secrets/open.ts";
import { SettingsFile, type Setup } from "../platform/settings/load.ts";
import { advertisedHost } from "../platform/settings/names.ts";
import { passphraseFrom } from "./passphrase.ts";
import { serveTerm } from "./term.ts";

/**
 * Runs the server until it is asked to stop, then drains it. One with peers opens its folder anew,
 * behind the same listeners, whenever its role changes or it has pulled something.
 */
export async function serve(options: { passphraseStdin?: boolean }): Promise<void> {
  const clock = Date.now;
  const setup = await new SettingsFile().load(passphraseFrom(options));
  const stopping = shutdownSignal();
  const { root, settings } = setup;
  const { api_listen, grpc_listen } = settings.server;
  const log = createLog(settings.log);
  using _lock = lockFolder(root);
  await installPulled(setup);
  const databasePath = resolve(root, settings.database.dsn);
  refuseIfDatabaseIsLost(root, databasePath);
  rmSync(copiesFolder(databasePath), { recursive: true, force: true });
  let keys = loadSigningKeys(root);
  const identity = await loadIdentity(setup, clock(), log);
  const state = new PeerState(root, settings.peers, clock());
  const peering = { state, contacts: contactsFor(settings.peers.servers), stopping };

  // The ports come before the database, so that a port in use leaves it untouched.
  const http = await listenHttp(api_listen, identity);
  const grpc = await listenGrpc(settings, identity);
  const advertised = (listen: Address, port: number): string =>
    formatAddress({ host: advertisedHost(settings, listen), port });
  const addresses = {
    api: `https://${advertised(api_listen, http.port)}`,
    grpc: advertised(grpc_listen, grpc.port),
  };
  const localHost = isWildcardHost(api_listen.host) ? "127.0.0.1" : api_listen.host;
  const noteAddress = (): void =>
    localAddressFile(root).write({
      url: `https://${formatAddress({ host: localHost, port: http.port })}`,
      ca: identity.ca,
      serverName: advertisedHost(settings, api_listen),
    });
  const present = async (): Promise<void> => {
    grpc.present();
    await http.present();
    noteAddress();
  };
  let announced = false;
  const opened = (): void => {
    if (announced) return;
    announced = true;
    noteAddress();
    log.info("muster is serving", { version: VERSION, ...addresses, folder: root });
  };

  for (;;) {
    const platform = { ...setup, identity, keys, addresses, peering, clock, log };
    if (await serveTerm(platform, { http, grpc, present, opened }) === "stopped") break;
    await installPulled(setup);
    keys = loadSigningKeys(root);
    const next = await loadIdentity(setup, clock(), log);
    const changed = next.cert !== identity.cert || next.ca !== identity.ca;
    Object.assign(identity, next);
    if (changed) await present();
  }
  log.info("stopped");
}

/** Puts in place what a standby has pulled, and opens the secrets again if they were among it. */
async function installPulled(setup: Setup): Promise<void> {
  const { root, settings: { secrets } } = setup;
  const keys = [resolve(root, secrets.key_file), resolve(root, secrets.secrets_dir, KEYRING)];
  if ((await takeDelivery(root)).some((path) => keys.includes(path))) {
    setup.secretBackend = await openBackend(root, secrets);
  }
}
