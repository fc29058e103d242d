/** Builds `dist/muster` and `dist/muster-envoy` for this machine. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "../src/lib/errors.ts";
import { buildExecutables } from "./packaging/executable.ts";
import { SOURCE_DIGEST } from "./packaging/kept.ts";
import { HOST } from "./packaging/runtimes.ts";
import { DIST } from "./paths.ts";

export const MUSTER: string = join(DIST, "muster");
export const ENVOY: string = join(DIST, "muster-envoy");

const STAMP = join(DIST, ".built-from");

/** Does nothing if the executables were built from the files as they are now. */
export async function build(): Promise<void> {
  const built = unlessMissing(() => Deno.readTextFileSync(STAMP));
  if (built === SOURCE_DIGEST && [MUSTER, ENVOY].every((path) => existsSync(path))) return;
  unlessMissing(() => Deno.removeSync(STAMP));
  await buildExecutables("muster", [{ platform: HOST, path: MUSTER }]);
  await buildExecutables("envoy", [{ platform: HOST, path: ENVOY }]);
  Deno.writeTextFileSync(STAMP, SOURCE_DIGEST);
}

if (import.meta.main) {
  await build();
  console.error(`${MUSTER} and ${ENVOY} are up to date`);
}
