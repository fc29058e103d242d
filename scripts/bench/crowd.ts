/** The built server under a simulated fleet, which the benchmarks of scale share. */
import { parseArgs } from "node:util";
import type { Identity } from "../../src/envoy/state/folder.ts";
import { MINUTE } from "../../src/lib/duration.ts";
import { remark } from "../../src/lib/terminal.ts";
import type { ValueMap } from "../../src/lib/values.ts";
import { type Files, type Fleet, startFleet, until } from "../fleet/mod.ts";
import type { Executables } from "../fleet/process.ts";
import { enrolMany } from "../simulator/mod.ts";
import { RemoteFleet } from "../simulator/remote.ts";
import { residentKib } from "./usage.ts";

export const PATIENCE = { limitMs: 15 * MINUTE, everyMs: 250 };

/** Reads `--NAME NUMBER` for each of the defaults, and refuses anything else. */
export function numberOptions<T extends Record<string, number>>(args: string[], usual: T): T {
  const options = Object.fromEntries(
    Object.keys(usual).map((name) => [name, { type: "string" as const }]),
  );
  const given = Object.entries(parseArgs({ args, options }).values).map(([name, text]) => {
    if (Number(text) > 0) return [name, Number(text)];
    throw new Error(`--${name} must be a number above 0`);
  });
  return { ...usual, ...Object.fromEntries(given) };
}

/** A tree that gives every host twenty files. */
export function crowdTree(release: number): Files {
  const resources = Array.from({ length: 20 }, (_, at) => (
    { name: `file-${at}`, type: "file", path: `$HOST/file-${at}`, content: `release ${release}\n` }
  ));
  return {
    "hosts/all.yaml": 'envoys: [{ match: "*", configcrates: [app] }]',
    "configcrates/app.yaml": JSON.stringify({ resources }),
  };
}

export interface Crowd extends AsyncDisposable {
  fleet: Fleet;
  simulator: RemoteFleet;
  identities: Identity[];
  /** The server's memory before any envoy was enrolled. */
  emptyKib: number;
}

/** Returns when every envoy is connected, and has reported a run. */
export async function startCrowd(
  executables: Executables,
  { envoys, settings }: { envoys: number; settings: ValueMap },
): Promise<Crowd> {
  await using stack = new AsyncDisposableStack();
  const fleet = stack.use(await startFleet({ executables, settings, tree: crowdTree(0) }));
  const emptyKib = residentKib(fleet.server.process!.pid);
  const { token } = await fleet.api.createEnrollToken({ pattern: "sim-*", uses: envoys });
  remark(`enrolling ${envoys} envoys`);
  const identities = await enrolMany({ ...fleet.server.connection, token }, { size: envoys });
  remark("connecting them");
  const simulator = stack.use(new RemoteFleet());
  await simulator.ask("start", identities);
  await until("all have run", async () => {
    return (await fleet.api.configStatus()).envoys.current === envoys &&
      (await simulator.ask("census", 0)).connected === envoys;
  }, PATIENCE);
  const owned = stack.move();
  return {
    fleet,
    simulator,
    identities,
    emptyKib,
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}

/** One sample of the server's `/metrics`, by its name and labels as they are printed. */
export async function metric({ api }: Fleet, sample: string): Promise<number> {
  const lines = (await (await api.metrics()).text()).split("\n");
  return Number(lines.find((line) => line.startsWith(`${sample} `))?.slice(sample.length));
}
