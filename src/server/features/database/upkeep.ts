/** Tending that needs the writer, and so goes in slices between which check-ins are answered. */
import type { api } from "../../../contract/api.ts";
import type { ResponseOf } from "../../../contract/route.ts";
import { unlessMissing } from "../../../lib/errors.ts";
import { nextTurn, sleep } from "../../../lib/timers.ts";
import { aside } from "../../platform/database/aside.ts";
import type { Database } from "../../platform/database/database.ts";
import { tablesIn } from "../../platform/database/jobs.ts";

type Sizes = Omit<ResponseOf<typeof api.databaseStats>, "driver" | "tables">;

const PAGES_PER_SLICE = 256;
const TRUNCATE_TRIES = 10;

export function sizesOf(db: Database): Sizes {
  const sizeOf = (path: string): number => unlessMissing(() => Deno.statSync(path).size) ?? 0;
  return {
    file_size: sizeOf(db.path),
    wal_size: sizeOf(`${db.path}-wal`),
    ...db.get<Omit<Sizes, "file_size" | "wal_size">>(
      `SELECT page_count, page_size, freelist_count AS free_pages
         FROM pragma_page_count, pragma_page_size, pragma_freelist_count`,
    )!,
  };
}

export async function vacuum(
  db: Database,
): Promise<{ before: number; after: number; reclaimed: number }> {
  const { page_count, page_size, free_pages } = sizesOf(db);
  // Counted from the start, so that it ends although pruning may go on freeing pages.
  for (let left = free_pages; left > 0 && db.releasePages(PAGES_PER_SLICE) > 0;) {
    left -= PAGES_PER_SLICE;
    await nextTurn();
  }
  const [before, after] = [page_count * page_size, sizesOf(db).page_count * page_size];
  // The file itself shrinks only now.
  await checkpoint(db);
  return { before, after, reclaimed: Math.max(0, before - after) };
}

export async function checkpoint(db: Database): Promise<ResponseOf<typeof api.checkpointDatabase>> {
  const { log, checkpointed } = await aside("checkpoint", db.path);
  const [pages_total, pages_written] = [Math.max(0, log), Math.max(0, checkpointed)];
  for (let tries = 0; tries < TRUNCATE_TRIES; tries++, await sleep(50)) {
    if (db.truncateLog()) return { status: "ok", pages_total, pages_written: pages_total };
  }
  return { status: "busy", pages_total, pages_written };
}

/** Samples each index, which takes as long for a large table as for a small one. */
export async function analyze(db: Database): Promise<number> {
  const tables = tablesIn(db);
  for (const table of tables) {
    db.write((tx) => {
      tx.get("PRAGMA analysis_limit = 1000");
      tx.run(`ANALYZE "${table}"`);
    });
    await nextTurn();
  }
  return tables.length;
}
