/** A run with nothing to change, beside CFEngine's, and what an idle envoy costs. */
import { MINUTE, SECOND } from "../../src/lib/duration.ts";
import { sleep } from "../../src/lib/timers.ts";
import { type Fleet, run, startFleet, succeeding, until } from "../fleet/mod.ts";
import type { Executables } from "../fleet/process.ts";
import { type Figures, spread, timed } from "./benchmark.ts";

const FILES = Array.from({ length: 200 }, (_, index) => `file-${index}`);
const ROUNDS = 21;
const IDLE_MS = 2 * MINUTE;
const TICKS_PER_SECOND = 100;

function configcrate(folder: string): string {
  const resource = (name: string): string =>
    `  - name: ${name}\n    type: file\n    path: ${folder}/${name}\n` +
    `    content: "setting = ${name}\\n"\n    mode: "0644"\n`;
  return `resources:\n${FILES.map(resource).join("")}`;
}

function promises(folder: string): string {
  const promise = (name: string): string =>
    `    "${folder}/${name}"\n      create => "true",\n` +
    `      content => "setting = ${name}$(const.n)",\n      perms => usual;\n`;
  return 'body common control { bundlesequence => { "main" }; }\n' +
    'body perms usual { mode => "0644"; rxdirs => "false"; }\n' +
    `bundle agent main {\n  files:\n${FILES.map(promise).join("")}}\n`;
}

/** `--no-idle` leaves out the three minutes of watching an idle envoy. */
export async function converge(executables: Executables, args: string[]): Promise<Figures> {
  await using fleet = await startFleet({
    executables,
    envoys: ["h"],
    tree: {
      "hosts/all.yaml": 'envoys: [{ match: "*", configcrates: [files] }]',
      "configcrates/files.yaml": configcrate("$HOST"),
    },
  });
  const idle = args.includes("--no-idle") ? {} : await watchIdle(fleet.envoy("h").process!.pid);

  const { scratch } = fleet;
  const [ours, theirs] = ["ours", "theirs"].map((name) => scratch.write({}, name));
  scratch.write({ "files.yaml": configcrate(ours!), "cfengine/files.cf": promises(theirs!) });
  const apply = (): Promise<string> =>
    succeeding(fleet.envoy("h").cli(["apply", scratch.path("files.yaml")]));
  // Without -K it would skip every promise that it checked in the last minute.
  const agent = (): Promise<string> =>
    succeeding(run(["cf-agent", "-K", "-I", "-f", scratch.path("cfengine/files.cf")], {
      env: { CFENGINE_TEST_OVERRIDE_WORKDIR: scratch.path("cfengine") },
    }));
  // It has its policy checked by this program, which it looks for in its own folder.
  const checker = (await succeeding(run(["sh", "-c", "command -v cf-promises"]))).trim();
  Deno.symlinkSync(checker, `${scratch.write({}, "cfengine/bin")}/cf-promises`);
  for (const warm of [apply, agent, apply, agent]) await warm();
  if (FILES.some((name) => scratch.read("theirs", name) !== scratch.read("ours", name))) {
    throw new Error("the two did not make the same files");
  }

  const timings: Record<"apply" | "cf_agent" | "pass", number[]> = {
    apply: [],
    cf_agent: [],
    pass: [],
  };
  for (let round = 0; round < ROUNDS; round++) {
    timings.apply.push(await timed(apply));
    timings.cf_agent.push(await timed(agent));
    timings.pass.push(await onePass(fleet));
  }
  const figures: Figures = Object.assign(
    {},
    ...Object.entries(timings).map(([name, ms]) => spread(name, ms)),
  );
  const ratio = (name: string): number =>
    Number((Number(figures[`${name}_p50_ms`]) / Number(figures.cf_agent_p50_ms)).toFixed(2));
  return {
    files: FILES.length,
    rounds: ROUNDS,
    ...figures,
    apply_over_cf_agent: ratio("apply"),
    pass_over_cf_agent: ratio("pass"),
    ...idle,
  };
}

/** How long the running envoy says that a forced run took. */
async function onePass(fleet: Fleet): Promise<number> {
  const last = (): Record<string, string> =>
    JSON.parse(Deno.readTextFileSync(fleet.envoy("h").path("last-run.json")));
  const { id } = last();
  await fleet.api.updateEnvoy({ id: "h" });
  await until("the envoy has run", () => last().id !== id, { everyMs: 100 });
  return Date.parse(last().finished_at!) - Date.parse(last().started_at!);
}

/** After its first minute. The time includes that of the programs which its traits run. */
async function watchIdle(pid: number): Promise<Figures> {
  const read = (name: string): string => Deno.readTextFileSync(`/proc/${pid}/${name}`);
  const ticks = (): number =>
    read("stat").split(") ")[1]!.split(" ").slice(11, 15).reduce((sum, own) => sum + +own, 0);
  const megabytes = (field: string): number =>
    Number(new RegExp(`${field}:\\s+(\\d+)`).exec(read("status"))![1]) * 1024 / 1e6;
  await sleep(MINUTE);
  const [before, started] = [ticks(), performance.now()];
  const [resident, own]: [number[], number[]] = [[], []];
  while (performance.now() - started < IDLE_MS) {
    resident.push(megabytes("VmRSS"));
    own.push(megabytes("RssAnon"));
    await sleep(SECOND);
  }
  const seconds = (performance.now() - started) / SECOND;
  const rounded = (value: number): number => Number(value.toFixed(2));
  return {
    idle_rss_p50_mb: rounded(resident.toSorted((a, b) => a - b)[resident.length >> 1]!),
    idle_rss_max_mb: rounded(Math.max(...resident)),
    idle_private_max_mb: rounded(Math.max(...own)),
    idle_cpu_percent: rounded((ticks() - before) / TICKS_PER_SECOND / seconds * 100),
  };
}
