/** `true` on ten hosts, from the command's start to its exit, beside Ansible on ten local hosts. */
import { sleep } from "../../src/lib/timers.ts";
import { run, startFleet, succeeding } from "../fleet/mod.ts";
import type { Executables } from "../fleet/process.ts";
import { type Figures, spread, timed } from "./benchmark.ts";

const HOSTS = Array.from({ length: 10 }, (_, at) => `web-${at + 1}`);
const ROUNDS = 15;

export async function tasks(executables: Executables): Promise<Figures> {
  const version = await Promise.try(() => succeeding(run(["ansible", "--version"]))).catch(() => {
    throw new Error("this benchmark needs ansible, from Debian's ansible-core");
  });
  await using fleet = await startFleet({ executables, envoys: HOSTS });
  const folder = fleet.scratch.write({
    // Naming the interpreter spares Ansible its search for one.
    "hosts": `${HOSTS.join("\n")}\n[all:vars]\nansible_connection=local\n` +
      "ansible_python_interpreter=/usr/bin/python3\n",
  }, "ansible");
  const env = { ANSIBLE_HOME: folder, ANSIBLE_REMOTE_TMP: `${folder}/tmp`, LC_ALL: "C.UTF-8" };

  const expecting = async (command: Promise<string>, pattern: RegExp, times = 1): Promise<void> => {
    const printed = await command;
    if (printed.match(pattern)?.length !== times) throw new Error(`unexpected output:\n${printed}`);
  };
  const muster = (...args: string[]): Promise<string> => succeeding(fleet.server.cli(args));
  const ansible = ["ansible", "all", "-i", `${folder}/hosts`, "-m", "command", "-a", "true"];
  const contenders: Record<string, () => Promise<unknown>> = {
    task_run: () => expecting(muster("task", "run", "*", "--", "true"), /: 10 complete/g),
    baseline_ansible: () => expecting(succeeding(run(ansible, { env })), /rc=0/g, HOSTS.length),
    baseline_cli_request: () => muster("task", "list", "--limit", "1"),
    dispatch_to_end: async () => {
      const { id } = await fleet.api.dispatchTask({ target: "*", command: "true" });
      await Array.fromAsync(await fleet.api.watchTask({ id }));
    },
  };

  const timings: Record<string, number[]> = {};
  // The first round fills both tools' caches, and is not counted.
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [name, work] of Object.entries(contenders)) {
      const ms = await timed(work);
      if (round > 0) (timings[name] ??= []).push(ms);
      await sleep(100);
    }
  }
  const figures: Figures = Object.assign(
    { envoys: HOSTS.length, rounds: ROUNDS, ansible: /core ([\d.]+)/.exec(version)?.[1] ?? "" },
    ...Object.entries(timings).map(([name, ms]) => spread(name, ms)),
  );
  const share = Number(figures.task_run_p50_ms) / Number(figures.baseline_ansible_p50_ms);
  return { ...figures, share_of_ansible: Number(share.toFixed(3)) };
}
