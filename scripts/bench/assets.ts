/** Importing and searching many assets: `bench assets [ROWS]`. */
import { Buffer } from "node:buffer";
import { DatabaseSync } from "node:sqlite";
import { parse } from "csv-parse/sync";
import { sleep } from "../../src/lib/timers.ts";
import { freePort, startFleet } from "../fleet/mod.ts";
import type { Executables } from "../fleet/process.ts";
import { type Figures, spread, timed } from "./benchmark.ts";

const ROUNDS = 11;

export async function assets(executables: Executables, [size]: string[]): Promise<Figures> {
  const rows = Number(size ?? 100_000);
  const lines = Array.from(
    { length: rows },
    (_, at) => `SN${at},02${at.toString(16).padStart(10, "0")},R640,Rack ${at % 500}`,
  );
  const csv = Buffer.from(["serial,mac,model,location", ...lines].join("\n"));
  const sandgorgon = { enabled: true, boot_listen: `127.0.0.1:${freePort()}` };
  await using fleet = await startFleet({ executables, settings: { sandgorgon } });
  const { api } = fleet;
  const upload = () => api.importAssets({ upload: ReadableStream.from([csv]) });
  const rounds = (call: () => Promise<unknown>): Promise<number[]> =>
    Array.fromAsync({ length: ROUNDS }, () => timed(call));

  const idle = await rounds(() => api.health());
  const meanwhile: number[] = [];
  let importing = true;
  const first = timed(upload).finally(() => importing = false);
  for (; importing; await sleep(20)) meanwhile.push(await timed(() => api.health()));
  return {
    rows,
    import_ms: Math.round(await first),
    import_again_ms: Math.round(await timed(upload)),
    baseline_parse_and_insert_ms: bareImport(csv, fleet.scratch.path("bare.db")),
    ...spread("health_while_importing", meanwhile),
    ...spread("baseline_health_idle", idle),
    ...spread("search", await rounds(() => api.searchAssets({ q: `sn${rows - 1}` }))),
  };
}

/** With no checks, events or indexes, and in one transaction. */
function bareImport(csv: Buffer, path: string): number {
  const [db, started] = [new DatabaseSync(path), performance.now()];
  db.exec("CREATE TABLE assets (serial PRIMARY KEY, mac, model, location); BEGIN");
  const insert = db.prepare("INSERT INTO assets VALUES (?, ?, ?, ?)");
  for (const cells of parse(csv)) insert.run(...cells);
  db.exec("COMMIT");
  db.close();
  return Math.round(performance.now() - started);
}
