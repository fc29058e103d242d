/** Breaks things under load, and finds nothing lost: `bench faults [--seed N] [--rounds N] [--envoys N]`. */
import { fileURLToPath } from "node:url";
import { run } from "../fleet/mod.ts";
import type { Executables } from "../fleet/process.ts";
import type { Figures } from "./benchmark.ts";

/** Throws if a promise was broken. Its network and its small disks are in namespaces of its own. */
export async function faults({ muster, envoy }: Executables, args: string[]): Promise<Figures> {
  const isolated = ["unshare", ...Deno.uid() === 0 ? [] : ["-r"], "--mount", "--net"];
  const main = fileURLToPath(import.meta.resolve("../faults/main.ts"));
  const { code, stdout, stderr } = await run(
    [
      ...isolated,
      "sh",
      "-ec",
      'ip link set lo up; exec "$@"',
      "-",
      Deno.execPath(),
      "run",
      "-A",
      main,
      ...args,
    ],
    // A command line of more than one word runs from source, which is also what it does unless told.
    {
      env: muster.length === 1
        ? { MUSTER_TEST_SERVER: muster[0]!, MUSTER_TEST_ENVOY: envoy[0]! }
        : {},
    },
  );
  const figures: Figures | undefined = code === 0 ? JSON.parse(stdout) : undefined;
  if (figures?.violations === 0) return figures;
  throw new Error(`the fault run failed:\n${stdout}${stderr}`);
}
