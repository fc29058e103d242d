/** What a check-in costs the server: `bench checkin [--envoys N] [--seconds S] [--interval S]`. */
import { fileURLToPath } from "node:url";
import type { Identity } from "../../src/envoy/state/folder.ts";
import { SECOND } from "../../src/lib/duration.ts";
import { remark } from "../../src/lib/terminal.ts";
import { sleep } from "../../src/lib/timers.ts";
import { type Fleet, freePort, Process, until } from "../fleet/mod.ts";
import type { Executables } from "../fleet/process.ts";
import type { Figures } from "./benchmark.ts";
import { metric, numberOptions, PATIENCE, startCrowd } from "./crowd.ts";
import { cpuMicroseconds, residentKib } from "./usage.ts";

/** For the compiler to warm up, and for the last to connect to fall out of step. */
const SETTLE_MS = 10 * SECOND;
const LONGEST_BASELINE_S = 60;

const rounded = (value: number, digits = 1): number => Number(value.toFixed(digits));

export async function checkin(executables: Executables, args: string[]): Promise<Figures> {
  const { envoys, seconds, interval } = numberOptions(args, {
    envoys: 5000,
    seconds: 30,
    interval: 1,
  });
  const settings = { checkin: { interval: `${interval}s` } };
  await using crowd = await startCrowd(executables, { envoys, settings });
  const { fleet, simulator, emptyKib } = crowd;
  const { pid } = fleet.server.process!;
  await sleep(SETTLE_MS);

  remark(`measuring for ${seconds}s`);
  const { losses } = await simulator.ask("census", 0);
  await simulator.ask("latencies");
  const [started, cpuBefore] = [performance.now(), cpuMicroseconds(pid)];
  const resident: number[] = [];
  let offline = 0;
  for (let second = 1; second <= seconds; second++) {
    await sleep(Math.max(0, started + second * SECOND - performance.now()));
    resident.push(residentKib(pid));
    if (second % 10 > 0 && second + 1 <= seconds) continue;
    offline = Math.max(offline, await metric(fleet, 'svc_envoys{status="offline"}'));
  }
  const { count, p50_ms, p99_ms } = await simulator.ask("latencies");
  const [elapsedUs, cpuUs] = [
    (performance.now() - started) * 1000,
    cpuMicroseconds(pid) - cpuBefore,
  ];
  const lost = (await simulator.ask("census", 0)).losses - losses;
  await simulator[Symbol.asyncDispose]();
  await fleet.server.stop();

  remark("measuring the baseline");
  const terms = { seconds: Math.min(seconds, LONGEST_BASELINE_S), interval };
  const baseline = await measureEcho(fleet, crowd.identities, terms);
  const perEnvoy = (samples: number[]): number =>
    rounded((samples.reduce((sum, own) => sum + own) / samples.length - emptyKib) / envoys);
  const tenth = Math.ceil(resident.length / 10);
  return {
    envoys,
    seconds,
    interval_s: interval,
    checkins_per_second: Math.round(count * 1e6 / elapsedUs),
    cpu_us_per_checkin: rounded(cpuUs / count),
    baseline_cpu_us: rounded(baseline.cpuUs),
    times_baseline: rounded(cpuUs / count / baseline.cpuUs, 2),
    cores: rounded(cpuUs / elapsedUs, 2),
    rss_kb_per_envoy: perEnvoy(resident.slice(-tenth)),
    rss_kb_per_envoy_at_first: perEnvoy(resident.slice(0, tenth)),
    baseline_rss_kb_per_stream: rounded(baseline.kib),
    empty_server_rss_mb: Math.round(emptyKib / 1024),
    p50_ms,
    p99_ms,
    most_offline: offline,
    streams_lost: lost,
  };
}

/** The same certificates and pace, against a server that does nothing but verify and echo. */
async function measureEcho(
  { scratch, server: { folder } }: Fleet,
  identities: Identity[],
  { seconds, interval }: { seconds: number; interval: number },
): Promise<{ cpuUs: number; kib: number }> {
  scratch.write({ "server/identities.json": JSON.stringify(identities) });
  const echo = [
    Deno.execPath(),
    "run",
    "-A",
    "--quiet",
    fileURLToPath(import.meta.resolve("./echo.ts")),
  ];
  const port = String(freePort());
  await using server = new Process([...echo, "server", folder, port]);
  await until("the echo is up", () => server.stdout, PATIENCE);
  const emptyKib = residentKib(server.pid);
  const counts = async (): Promise<{ streams: number; messages: number; cpuUs: number }> => {
    server.stdout = "";
    server.signal("SIGUSR2");
    await until("the echo answers", () => server.stdout.endsWith("\n"));
    return { ...JSON.parse(server.stdout), cpuUs: cpuMicroseconds(server.pid) };
  };
  await using _client = new Process([...echo, "client", folder, port, String(interval * SECOND)]);
  await until(
    "all dial the echo",
    async () => (await counts()).streams >= identities.length,
    PATIENCE,
  );
  await sleep(SETTLE_MS);
  const before = await counts();
  await sleep(seconds * SECOND);
  const after = await counts();
  return {
    cpuUs: (after.cpuUs - before.cpuUs) / (after.messages - before.messages),
    kib: (residentKib(server.pid) - emptyKib) / identities.length,
  };
}
