/** Runs one benchmark, or all, against the built executables: `bench [NAME] [--json]`. */
import { didYouMean } from "../src/lib/suggest.ts";
import { paint, print, printJson, printTable, remark } from "../src/lib/terminal.ts";
import { assets } from "./bench/assets.ts";
import { attach } from "./bench/attach.ts";
import { backup } from "./bench/backup.ts";
import type { Benchmark, Figures } from "./bench/benchmark.ts";
import { bundle } from "./bench/bundle.ts";
import { checkin } from "./bench/checkin.ts";
import { consolePages } from "./bench/console.ts";
import { converge } from "./bench/converge.ts";
import { core } from "./bench/core.ts";
import { faults } from "./bench/faults.ts";
import { folders } from "./bench/folders.ts";
import { inventory } from "./bench/inventory.ts";
import { notify } from "./bench/notify.ts";
import { publish } from "./bench/publish.ts";
import { scale } from "./bench/scale.ts";
import { scrier } from "./bench/scrier.ts";
import { swarm } from "./bench/swarm.ts";
import { tasks } from "./bench/tasks.ts";
import { build, ENVOY, MUSTER } from "./build.ts";
import { Scratch, startFleet } from "./fleet/mod.ts";

const BENCHMARKS: Record<string, Benchmark> = {
  core,
  console: consolePages,
  publish,
  inventory,
  assets,
  converge,
  tasks,
  notify,
  scrier,
  checkin,
  scale,
  faults,
  backup,
  bundle,
  swarm,
  folders,
  fleet: attach,
};

const json = Deno.args.includes("--json");
const [name, ...args] = Deno.args.filter((arg) => arg !== "--json");
if (name !== undefined && !Object.hasOwn(BENCHMARKS, name)) {
  remark(`there is no benchmark "${name}"${didYouMean(name, Object.keys(BENCHMARKS))}`);
  Deno.exit(2);
}

// This one loads a server of the caller's, so it needs no build and is run only by name.
if (name !== "fleet") await build();
using runtime = new Scratch();
Deno.env.set("MUSTER_RUNTIME_DIR", runtime.root);
const executables = { muster: [MUSTER], envoy: [ENVOY] };
if (name !== "fleet") {
  // A server's first run saves its compiled code, which would swell the memory that others start from.
  await using first = await startFleet({ executables });
  await first.server.stop();
}
const results: Record<string, Figures> = {};
for (const chosen of name ? [name] : Object.keys(BENCHMARKS).filter((own) => own !== "fleet")) {
  const figures = results[chosen] = await BENCHMARKS[chosen]!(executables, args);
  if (json) continue;
  print(paint("bold", chosen));
  printTable(
    undefined,
    Object.entries(figures).map(([what, value]) => [`  ${what}`, String(value)]),
  );
}
if (json) printJson(name ? results[name] : results);
