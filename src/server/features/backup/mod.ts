import { resolve } from "node:path";
import { api } from "../../../contract/api.ts";
import type { Snapshot } from "../../../contract/backup.ts";
import type { ResponseOf } from "../../../contract/route.ts";
import { encrypterFor } from "../../../lib/age.ts";
import { removePartials } from "../../../lib/atomic_file.ts";
import type { Clock } from "../../../lib/clock.ts";
import { SECOND } from "../../../lib/duration.ts";
import type { Log } from "../../../lib/log.ts";
import { SerialQueue } from "../../../lib/serial_queue.ts";
import type { Actor } from "../../platform/caller.ts";
import { skip } from "../../platform/checks.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Feature } from "../../platform/feature.ts";
import type { Holdings } from "../../platform/holdings.ts";
import { download } from "../../platform/http/download.ts";
import { handle } from "../../platform/http/handler.ts";
import type { Metrics } from "../../platform/metrics.ts";
import { peerKey } from "../../platform/pki/peer_key.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import { judgeBackups } from "./check.ts";
import { packBackup } from "./pack.ts";
import { backupPages } from "./pages/mod.tsx";
import { Replica } from "./replica/replica.ts";
import { Snapshots } from "./snapshots.ts";

export { innerPath, type Manifest } from "./manifest.ts";
export { fetchKit } from "./replica/kit.ts";
export { findLitestream, Litestream } from "./replica/litestream.ts";
export { openStore, siteOf } from "./replica/store.ts";
export { unpackBackup } from "./unpack.ts";

interface Deps {
  root: string;
  db: Database;
  holdings: Holdings;
  settings: Pick<Settings, "backup">;
  standby: boolean;
  metrics: Metrics;
  clock: Clock;
  log: Log;
}

export interface Backups {
  /** Backs the server up into `set-aside/`, where nothing is ever deleted. */
  setAside(): Promise<Snapshot>;
}

/** Backups on demand, and the replica. */
export function createBackup(deps: Deps): Feature & Backups {
  const { root, db, settings: { backup: settings }, standby, metrics, clock } = deps;
  const { url, dir, keep } = settings;
  const signer = peerKey(root);
  const snapshots = new Snapshots(resolve(root, dir));
  removePartials(resolve(root, dir));
  const replica = url && !standby
    ? new Replica({ ...deps, signer, settings: { ...settings, url } })
    : undefined;
  const status = (): ResponseOf<typeof api.backupStatus> => ({
    snapshots: snapshots.list(),
    replica: replica?.status() ?? null,
  });

  /** Audited first, so that no copy of the keys leaves unrecorded. */
  const pack = async (
    actor: Actor,
    { how, recipient }: { how: "snapshot" | "download"; recipient?: string },
  ): Promise<ReadableStream<Uint8Array>> => {
    const encrypt = recipient ? await encrypterFor(recipient) : undefined;
    const summary = recipient ? `encrypted to ${recipient}` : "not encrypted";
    db.write((tx) => tx.audit(actor, `backup.${how}`, summary, { recipient }));
    const bytes = await packBackup(deps, clock());
    return encrypt ? encrypt(bytes) : bytes;
  };

  metrics.gauge("svc_backup_snapshot_timestamp_seconds", "When the last snapshot was made, or 0", {
    read: () => Date.parse(snapshots.list()[0]?.created_at ?? "") / SECOND || 0,
  });
  if (replica) {
    metrics.gauge("svc_backup_replica_lag_seconds", "At most how far the replica is behind", {
      read: () => replica.status().lag_seconds,
    });
    metrics.gauge("svc_backup_replica_healthy", "0 while replication has a problem", {
      read: () => Number(replica.status().problem === ""),
    });
  }

  const queue = new SerialQueue();
  return {
    setAside: async () =>
      new Snapshots(resolve(root, "set-aside")).add(await packBackup(deps, clock()), {
        now: clock(),
      }),
    pages: backupPages,
    routes: [
      handle(api.backupStatus, status),
      handle(api.createSnapshot, ({ body: { recipient }, caller }) =>
        queue.run(async () => {
          const bytes = await pack(caller, { how: "snapshot", recipient });
          const made = await snapshots.add(bytes, { now: clock(), encrypted: Boolean(recipient) });
          const paths = keep > 0 ? snapshots.keepNewest(keep) : [];
          if (paths.length === 0) return made;
          db.write((tx) => tx.audit(caller, "backup.expire", paths.join(", "), { paths }));
          return made;
        })),
      handle(api.downloadBackup, async ({ query: { recipient }, caller, request }) => {
        const file = recipient
          ? { filename: "muster-backup.tar.gz.age", type: "application/octet-stream" }
          : { filename: "muster-backup.tar.gz", type: "application/gzip" };
        if (request.method === "HEAD") return download(null, file);
        return download(await pack(caller, { how: "download", recipient }), file);
      }),
    ],
    checks: [{
      name: "backup",
      scope: "server",
      run: () =>
        standby
          ? skip("a standby keeps no replica")
          : judgeBackups(status(), settings.sync_interval),
    }],
    run: replica && ((signal) => replica.run(signal)),
  };
}
