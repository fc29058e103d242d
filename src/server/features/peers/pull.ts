/** A standby fetching what has changed on its primary. */
import { Buffer } from "node:buffer";
import { X509Certificate } from "node:crypto";
import { resolve } from "node:path";
import { AUDIT_HEAD_HEADER, peersApi, REVISION_HEADER } from "../../../contract/peers.ts";
import { gunzipped } from "../../../lib/byte_streams.ts";
import type { Clock } from "../../../lib/clock.ts";
import { MusterError } from "../../../lib/errors.ts";
import { auditMigrations } from "../../platform/audit/chain.ts";
import { headBytes } from "../../platform/audit/head_file.ts";
import { Connection } from "../../platform/database/connection.ts";
import { litestreamFolder } from "../../platform/database/copy.ts";
import { auditHeadPath, type Database } from "../../platform/database/database.ts";
import { type Migrations, refuseIfNewer } from "../../platform/database/migrations.ts";
import { type Holdings, idOf } from "../../platform/holdings.ts";
import { Authority } from "../../platform/pki/authority.ts";
import { type Identity, issueOwn, readIdentity } from "../../platform/pki/identity.ts";
import type { Setup } from "../../platform/settings/load.ts";
import { innerPath } from "../backup/mod.ts";
import type { Ask } from "./channel.ts";
import type { Delivery } from "./delivery.ts";

export interface PullDeps extends Setup {
  db: Database;
  migrations: readonly Migrations[];
  holdings: Holdings;
  identity: Identity;
  clock: Clock;
}

interface Pulling {
  ask: Ask;
  delivery: Delivery;
  signal: AbortSignal;
}

/** The live tree comes with it, since `live/` is written from the database. */
export async function pullDatabase(
  { db: { path }, migrations }: PullDeps,
  { ask, delivery, signal }: Pulling,
): Promise<{ revision: string; auditHead: number }> {
  const { body, headers } = await ask(peersApi.pullDatabase, { signal });
  const first = [`${path}-wal`, `${path}-shm`, litestreamFolder(path)];
  await delivery.stage(path, gunzipped(body!), { first });
  using copy = new Connection(delivery.preview(path), { readOnly: true });
  refuseIfNewer(copy, [auditMigrations, ...migrations]);
  const head = JSON.parse(headers.get(AUDIT_HEAD_HEADER)!);
  await delivery.stage(auditHeadPath(path), [headBytes(head)]);
  return { revision: headers.get(REVISION_HEADER)!, auditHead: head.id };
}

/** Gives how many files the primary has for us. */
export async function pullFiles(deps: PullDeps, pulling: Pulling): Promise<number> {
  const { holdings } = deps;
  const { ask, delivery, signal } = pulling;
  const theirs = await ask(peersApi.listPeerFiles, { signal });
  const shared = new Map(
    holdings.kept().filter(({ own }) => !own).map((kept) => [idOf(kept), kept]),
  );
  const ours = new Map(
    (await holdings.listDigested())
      .filter(({ kept }) => !kept.own && theirs.kept.includes(idOf(kept)))
      .map((held) => [held.path, held.sha256]),
  );
  for (const { kept: id, name, mode, sha256 } of theirs.files) {
    const kept = shared.get(id);
    if (!kept || (name !== "" && !innerPath.safeParse(name).success)) {
      throw new MusterError("conflict", `the primary keeps ${id}, which has no place here`, {
        hint: "Give this server that setting too, and the same version of Muster.",
      });
    }
    const path = holdings.pathOf(kept, name);
    const have = ours.get(path) === sha256;
    ours.delete(path);
    if (have) continue;
    const { body } = await ask(peersApi.pullFile, { sha256, signal });
    if (await delivery.stage(path, body!, { mode: mode & 0o755 }) !== sha256) {
      throw new MusterError("conflict", `${path} changed on the primary while it was fetched`);
    }
  }
  delivery.plan.removals.push(...ours.keys());
  await fitCertificate(deps, delivery);
  return theirs.files.length;
}

/** Envoys trust only the primary's CA, so this server's certificate must be from that one. */
async function fitCertificate(deps: PullDeps, delivery: Delivery): Promise<void> {
  const { root, settings, identity: { cert, key }, clock } = deps;
  const { tls } = settings.server;
  const coming = (path: string): string => delivery.preview(resolve(root, path));
  const [ca_file, ca_key_file] = [coming(tls.ca_file), tls.ca_key_file && coming(tls.ca_key_file)];
  const ca = Deno.readTextFileSync(ca_file);
  if (ca_key_file && !new X509Certificate(cert).verify(new X509Certificate(ca).publicKey)) {
    const authority = new Authority(ca, Deno.readTextFileSync(ca_key_file));
    const issued = await issueOwn({ authority, key }, settings, clock());
    await delivery.stage(resolve(root, tls.cert_file), [Buffer.from(issued)], { mode: 0o644 });
  }
  // Throws rather than leave a folder that could not start.
  const next = { ...tls, ca_file, ca_key_file, cert_file: coming(tls.cert_file) };
  readIdentity({ ...deps, settings: { ...settings, server: { ...settings.server, tls: next } } });
}
