/** How long a publish takes to reach files on three hosts, and a hand edit to be undone. */
import { writeAtomic } from "../../src/lib/atomic_file.ts";
import { sleep } from "../../src/lib/timers.ts";
import { type Files, startFleet, succeeding, until } from "../fleet/mod.ts";
import type { Executables } from "../fleet/process.ts";
import { type Figures, spread, timed } from "./benchmark.ts";

const HOSTS = ["web-1", "web-2", "web-3"];
const ROUNDS = 20;

function tree(text: string): Files {
  return {
    "hosts/all.yaml": 'envoys: [{ match: "*", configcrates: [motd] }]',
    "configcrates/motd.yaml":
      `resources: [{ name: motd, type: file, path: "$HOST/motd", content: ${text} }]`,
  };
}

export async function core(executables: Executables): Promise<Figures> {
  await using fleet = await startFleet({ executables, envoys: HOSTS, tree: tree("first") });
  const everywhere = (text: string): Promise<unknown> =>
    until(
      "every host has the file",
      () => HOSTS.every((host) => fleet.read(host, "motd") === text),
      {
        everyMs: 1,
      },
    );

  const timings: Record<string, number[]> = {};
  const measure = async (name: string, work: () => Promise<unknown>): Promise<void> => {
    (timings[name] ??= []).push(await timed(work));
    await sleep(100);
  };
  for (let round = 0; round < ROUNDS; round++) {
    const text = `round-${round}`;
    const folder = fleet.writeTree(tree(text));
    let publishing: Promise<string> | undefined;
    await measure("publish_to_file", () => {
      publishing = succeeding(fleet.server.cli(["config", "publish", folder, "--yes"]));
      return Promise.race([everywhere(text), publishing.then(() => everywhere(text))]);
    });
    await publishing;
    await measure("drift_to_repair", () => {
      Deno.writeTextFileSync(fleet.hostPath("web-1", "motd"), "edited by hand");
      return everywhere(text);
    });
    // The floors: a CLI that starts and makes one request, and a file that is written safely.
    await measure("baseline_cli_request", () => succeeding(fleet.server.cli(["config", "status"])));
    await measure(
      "baseline_atomic_write",
      () => Promise.resolve(writeAtomic(fleet.scratch.path("baseline"), text)),
    );
  }
  const figures = Object.entries(timings).map(([name, ms]) => spread(name, ms));
  return Object.assign({ envoys: HOSTS.length, rounds: ROUNDS }, ...figures);
}
