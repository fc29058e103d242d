/** Loads a running server: `bench fleet --server URL --ca FILE --token T --envoys N --seconds S`. */
import { parseArgs } from "node:util";
import { SECOND } from "../../src/lib/duration.ts";
import { remark } from "../../src/lib/terminal.ts";
import { sleep } from "../../src/lib/timers.ts";
import { until } from "../fleet/mod.ts";
import type { Executables } from "../fleet/process.ts";
import { enrolMany, SimulatedFleet } from "../simulator/mod.ts";
import { type Figures, timed } from "./benchmark.ts";
import { PATIENCE } from "./crowd.ts";

const STALL_MS = 16 * SECOND;
const text = { type: "string" } as const;

export async function attach(_: Executables, args: string[]): Promise<Figures> {
  const options = {
    server: text,
    ca: text,
    token: text,
    envoys: text,
    seconds: text,
    prefix: text,
  };
  const { server: url, ca, token, ...given } = parseArgs({ args, options }).values;
  const [size, seconds] = [Number(given.envoys ?? 100), Number(given.seconds ?? 30)];
  if (!url || !ca || !Number.isInteger(size) || size < 1 || !(seconds > 0)) {
    throw new Error("give --server URL --ca FILE --token T, and counts for --envoys and --seconds");
  }
  // Names stay taken after a run, so each run has its own.
  const prefix = given.prefix ?? `sim-${crypto.randomUUID().slice(0, 6)}`;
  remark(`enrolling ${prefix}-1 to ${prefix}-${size}`);
  const connection = { url, token, ca: Deno.readTextFileSync(ca) };
  await using fleet = new SimulatedFleet(await enrolMany(connection, { size, prefix }));
  const connectMs = await timed(async () => {
    await fleet.start();
    // A server may be set to hold fewer, so this stops when no more are getting in.
    let [most, risenAt] = [0, performance.now()];
    await until("they connect", () => {
      if (fleet.connected > most) [most, risenAt] = [fleet.connected, performance.now()];
      return most === size || performance.now() - risenAt > STALL_MS;
    }, PATIENCE);
  });
  const { losses } = fleet;
  fleet.latencies.take();
  const elapsedMs = await timed(() => sleep(seconds * SECOND));
  const { count, ...latencies } = fleet.latencies.take();
  return {
    envoys: size,
    connected: fleet.connected,
    connect_ms: Math.round(connectMs),
    checkins_per_second: Math.round(count * SECOND / elapsedMs),
    ...latencies,
    streams_lost: fleet.losses - losses,
  };
}
