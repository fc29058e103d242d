/** Builds `dist/muster` and `dist/muster-envoy` for this machine. */
import { createHash } from "node:crypto";
import { existsSync, globSync } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "../src/lib/errors.ts";
import { buildExecutables } from "./packaging/executable.ts";
import { HOST } from "./packaging/runtimes.ts";
import { DIST, ROOT } from "./paths.ts";

export const MUSTER: string = join(DIST, "muster");
export const ENVOY: string = join(DIST, "muster-envoy");

/** All that goes into an executable. The console carries the manual. */
const INPUTS = ["{main.ts,deno.json,deno.lock,README.md}", "{src,docs,scripts/packaging}/**/*.*"];
const STAMP = join(DIST, ".built-from");

/** Does nothing if the executables were built from the files as they are now. */
export async function build(): Promise<void> {
  const digest = digestOfInputs();
  const built = unlessMissing(() => Deno.readTextFileSync(STAMP));
  if (built === digest && [MUSTER, ENVOY].every((path) => existsSync(path))) return;
  unlessMissing(() => Deno.removeSync(STAMP));
  await buildExecutables("muster", [{ platform: HOST, path: MUSTER }]);
  await buildExecutables("envoy", [{ platform: HOST, path: ENVOY }]);
  Deno.writeTextFileSync(STAMP, digest);
}

function digestOfInputs(): string {
  const hash = createHash("sha256").update(`${Deno.version.deno} ${HOST}`);
  for (const path of globSync(INPUTS, { cwd: ROOT }).sort()) {
    if (/_test\.tsx?$/.test(path) || !Deno.statSync(join(ROOT, path)).isFile) continue;
    hash.update(`\0${path}\0`).update(Deno.readFileSync(join(ROOT, path)));
  }
  return hash.digest("hex");
}

if (import.meta.main) {
  await build();
  console.error(`${MUSTER} and ${ENVOY} are up to date`);
}
