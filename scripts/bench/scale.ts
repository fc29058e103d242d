/** A publish, a task, the list and a restart, under a large fleet: `bench scale [--envoys N]`. */
import { SECOND } from "../../src/lib/duration.ts";
import { remark } from "../../src/lib/terminal.ts";
import { sleep } from "../../src/lib/timers.ts";
import { until } from "../fleet/mod.ts";
import type { Executables } from "../fleet/process.ts";
import { Latencies } from "../simulator/latencies.ts";
import { type Figures, spread, timed } from "./benchmark.ts";
import { type Crowd, crowdTree, metric, numberOptions, PATIENCE, startCrowd } from "./crowd.ts";

const ROUNDS = 3;
const REST_MS = 5 * SECOND;
const PAGES = 200;

export async function scale(executables: Executables, args: string[]): Promise<Figures> {
  const { envoys } = numberOptions(args, { envoys: 5000 });
  await using crowd = await startCrowd(executables, { envoys, settings: {} });
  const { fleet } = crowd;
  const timings = { publish_until_held: [], task_until_stored: [] } as Record<string, number[]>;
  for (let round = 1; round <= ROUNDS; round++) {
    remark(`publishing and running a task, round ${round}`);
    await sleep(REST_MS);
    timings.publish_until_held!.push(await timePublish(crowd, round));
    await sleep(REST_MS);
    timings.task_until_stored!.push(await timeTask(crowd));
  }

  remark("listing");
  const [list, baseline] = [new Latencies(), new Latencies()];
  for (let page = 0; page < PAGES; page++, await sleep(50)) {
    const offset = page * 500 % Math.max(1, envoys - 499);
    list.add(await timed(() => fleet.api.listEnvoys({ limit: 500, offset })));
    baseline.add(await timed(() => fleet.api.health()));
  }
  const [pages, health] = [list.take(), baseline.take()];
  const shedResults = await metric(fleet, 'svc_reportresults_total{status="shed"}');

  remark("restarting the server");
  return {
    envoys,
    ...Object.assign({}, ...Object.entries(timings).map(([name, ms]) => spread(name, ms))),
    results_shed: shedResults,
    list_500_p50_ms: pages.p50_ms,
    list_500_p99_ms: pages.p99_ms,
    baseline_healthz_p50_ms: health.p50_ms,
    baseline_healthz_p99_ms: health.p99_ms,
    ...await timeRestart(crowd),
  };
}

async function timePublish(
  { fleet, simulator, identities }: Crowd,
  release: number,
): Promise<number> {
  const started = Date.now();
  await fleet.publish(crowdTree(release));
  const { renewedBy } = await until("all hold the policy", async () => {
    const census = await simulator.ask("census", started);
    return census.renewed === identities.length && census;
  }, PATIENCE);
  await until("all have reported", async () => (await fleet.api.getRollout()).settled, PATIENCE);
  return renewedBy - started;
}

async function timeTask({ fleet: { api }, identities }: Crowd): Promise<number> {
  const started = Date.now();
  const { id } = await api.dispatchTask({ target: "*", command: "true" });
  const { finishedAt } = await until("the task ends", async () => {
    const [run] = (await api.listTasks({ limit: 1 })).tasks;
    return run?.finishedAt ? run : undefined;
  }, PATIENCE);
  const { targets } = await api.getTask({ id });
  const complete = targets.filter(({ status }) => status === "complete").length;
  if (complete !== identities.length) throw new Error(`only ${complete} targets are complete`);
  return Date.parse(finishedAt!) - started;
}

/** From the kill until the last envoy has had a check-in answered. */
async function timeRestart({ fleet, simulator, identities }: Crowd): Promise<Figures> {
  const started = performance.now();
  await fleet.server.killAndRestart();
  const upMs = performance.now() - started;
  const health = new Latencies();
  const back = new AbortController();
  const probing = (async (): Promise<void> => {
    for (; !back.signal.aborted; await sleep(100)) {
      health.add(await timed(() => fleet.api.health()));
    }
  })();
  await until("all are back", async () => {
    const { connected, losses } = await simulator.ask("census", 0);
    return losses >= identities.length && connected === identities.length &&
      await metric(fleet, "svc_streams_active") >= identities.length;
  }, PATIENCE).finally(() => back.abort());
  const backMs = performance.now() - started;
  await probing;
  const { p50_ms, max_ms } = health.take();
  return {
    restart_until_serving_ms: Math.round(upMs),
    restart_until_all_back_ms: Math.round(backMs),
    restart_streams_shed: await metric(fleet, 'svc_checkins_total{status="shed"}'),
    restart_healthz_p50_ms: p50_ms,
    restart_healthz_max_ms: max_ms,
  };
}
