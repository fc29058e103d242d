import { createHash } from "node:crypto";
import { MIB } from "../../../lib/bytes.ts";
import { MusterError } from "../../../lib/errors.ts";
import { nextTurn } from "../../../lib/timers.ts";
import { digestOf, type TreeFiles } from "../../../policy/tree/files.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Database, Tx } from "../../platform/database/database.ts";
import type { Manifest } from "./manifest.ts";
import { latestVersion } from "./version_store.ts";

/** A transaction takes this much and no more, so that check-ins keep flowing. */
const SLICE = { bytes: 4 * MIB, rows: 500 };

/**
 * Stores the content of a tree's files by digest, each once, over several transactions. A blob's
 * own row is written after its chunks, so one that a crash interrupted is written again.
 */
export async function storeBlobs(db: Database, files: TreeFiles): Promise<void> {
  let writes: ((tx: Tx) => void)[] = [];
  let bytes = 0;
  const commit = async (): Promise<void> => {
    db.write((tx) => writes.forEach((write) => write(tx)));
    [writes, bytes] = [[], 0];
    await nextTurn();
  };

  const seen = new Set<string>();
  for (const [path, file] of files) {
    const sha256 = await digestOf(file);
    if (seen.has(sha256) || db.get("SELECT 1 FROM config_blobs WHERE sha256 = ?", sha256)) continue;
    seen.add(sha256);
    writes.push((tx) => tx.run("DELETE FROM config_chunks WHERE sha256 = ?", sha256));
    const check = createHash("sha256");
    let next = 0;
    for (const data of file.chunks()) {
      const position = next++;
      check.update(data);
      writes.push((tx) =>
        tx.run("INSERT INTO config_chunks VALUES (?, ?, ?)", sha256, position, data)
      );
      if ((bytes += data.length) >= SLICE.bytes || writes.length >= SLICE.rows) await commit();
    }
    if (check.digest("hex") !== sha256) {
      throw new MusterError("conflict", `${path} changed while it was being read`);
    }
    writes.push((tx) => tx.run("INSERT INTO config_blobs VALUES (?, ?)", sha256, file.size));
  }
  if (writes.length > 0) await commit();
}

export function* blobChunks(db: Reader, sha256: string): Generator<Uint8Array> {
  for (let position = 0;; position++) {
    const sql = "SELECT data FROM config_chunks WHERE sha256 = ? AND position = ?";
    const row = db.get<{ data: Uint8Array }>(sql, sha256, position);
    if (!row) return;
    yield row.data;
  }
}

/** A stored tree's files. */
export function storedFiles(db: Reader, manifest: Manifest): TreeFiles {
  return new Map(
    manifest.map(({ path, sha256, size }) => [
      path,
      { size, sha256, chunks: () => blobChunks(db, sha256) },
    ]),
  );
}

/** The files of the tree being served, which `live/` is written from. */
export function latestFiles(db: Reader): TreeFiles {
  return storedFiles(db, latestVersion(db)?.manifest ?? []);
}
