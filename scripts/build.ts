/** Builds `dist/muster` and `dist/muster-envoy` for this machine. */
import { join } from "node:path";
import { buildExecutables } from "./packaging/executable.ts";
import { HOST } from "./packaging/runtimes.ts";
import { DIST } from "./paths.ts";

export const MUSTER: string = join(DIST, "muster");
export const ENVOY: string = join(DIST, "muster-envoy");

export async function build(): Promise<void> {
  await buildExecutables("muster", [{ platform: HOST, path: MUSTER }]);
  await buildExecutables("envoy", [{ platform: HOST, path: ENVOY }]);
}

if (import.meta.main) await build();
