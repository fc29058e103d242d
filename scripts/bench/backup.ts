/** How long a backup and a vacuum take, and how long requests wait meanwhile. */
import { DatabaseSync } from "node:sqlite";
import { MIB } from "../../src/lib/bytes.ts";
import { sleep } from "../../src/lib/timers.ts";
import { run, startFleet, succeeding } from "../fleet/mod.ts";
import type { Executables } from "../fleet/process.ts";
import { type Figures, spread, timed } from "./benchmark.ts";

const ROWS = 25_000;

export async function backup(executables: Executables): Promise<Figures> {
  await using fleet = await startFleet({ executables });
  const { api, server, scratch } = fleet;
  {
    using db = new DatabaseSync(server.path("muster.db"), { timeout: 10_000 });
    db.exec(
      `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ${ROWS})
       INSERT INTO schedule_firings
       SELECT NULL, 'task', 'old', i, 'missed', hex(randomblob(1900)), NULL, i FROM n`,
    );
  }
  await api.checkpointDatabase();
  const figures: Figures = {
    database_mib: Math.round((await api.databaseStats()).file_size / MIB),
  };
  const measure = async (name: string, work: () => Promise<unknown>): Promise<void> => {
    const waits: number[] = [];
    let done = false;
    const took = timed(work).finally(() => done = true);
    for (; !done; await sleep(20)) waits.push(await timed(() => api.health()));
    figures[`${name}_ms`] = Math.round(await took);
    Object.assign(figures, spread(`request_during_${name}`, waits));
  };
  await measure("baseline_idle", () => sleep(2000));
  const plain = ["tar", "-czf", scratch.path("plain.tar.gz"), "-C", server.folder, "muster.db"];
  await measure("baseline_tar", () => succeeding(run(plain)));
  let path = "";
  await measure("snapshot", async () => ({ path } = await api.createSnapshot()));
  await measure(
    "restore",
    () => succeeding(server.cli(["backup", "restore", path, scratch.path("new")])),
  );
  await api.pruneDatabase();
  await measure("vacuum", () => api.vacuumDatabase());
  return figures;
}
