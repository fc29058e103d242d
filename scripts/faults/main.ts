/** One seeded fault run, inside the namespace that `bench faults` makes. It prints its figures. */
import { hash } from "node:crypto";
import { printJson, remark } from "../../src/lib/terminal.ts";
import { sleep } from "../../src/lib/timers.ts";
import { timed } from "../bench/benchmark.ts";
import { numberOptions } from "../bench/crowd.ts";
import { FAULTS } from "./faults.ts";
import { setStage } from "./stage.ts";
import { Workload } from "./workload.ts";

const { seed, rounds, envoys } = numberOptions(Deno.args, { seed: 1, rounds: 5, envoys: 200 });
let draws = 0;
const random = (): number =>
  hash("sha256", `${seed} ${draws++}`, "buffer").readUInt32BE() / 2 ** 32;
const lasting = (): Promise<void> => sleep(1000 + random() * 2000);

async function faultRun(): Promise<Record<string, unknown>> {
  await using stack = new AsyncDisposableStack();
  const stage = await setStage(stack, envoys);
  const workload = new Workload(stage);
  const over = new AbortController();
  const working = workload.run(over.signal);
  stack.defer(() => over.abort());
  for (let round = 0; round < rounds; round++) {
    const order = Object.keys(FAULTS).map((name) => ({ name, place: random() }));
    for (const { name } of order.sort((a, b) => a.place - b.place)) {
      // Some faults find the fleet still getting over the last.
      await lasting();
      remark(name);
      await FAULTS[name]!(stage, { random, lasting });
    }
  }
  over.abort();
  await working;
  const recoveryMs = await timed(() => workload.settle());
  const violations = await Array.fromAsync(workload.violations());
  for (const violation of violations.slice(0, 20)) remark(`violation: ${violation}`);
  return {
    seed,
    simulated_envoys: envoys,
    faults: rounds * Object.keys(FAULTS).length,
    publishes: workload.publishes.length,
    tasks: workload.tasks.size,
    task_results: workload.taskResults,
    tag_changes: workload.tags.length,
    requests_refused: workload.refused,
    streams_lost: stage.simulated.losses,
    recovery_ms: Math.round(recoveryMs),
    violations: violations.length,
  };
}

printJson(await faultRun());
Deno.exit();
