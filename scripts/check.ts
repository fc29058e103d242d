/** Checks the format and lints all code, and checks the types of the source. */
import { globSync } from "node:fs";
import $ from "dax";
import { ROOT } from "./paths.ts";

const deno = Deno.execPath();
const source = globSync(["main.ts", "{src,scripts}/**/*.{ts,tsx}"], { cwd: ROOT })
  .filter((path) => !/_test\.tsx?$/.test(path));
const annotations = "--rules-include=explicit-function-return-type,explicit-module-boundary-types";

let failed = false;
for (
  const args of [["fmt", "--check"], ["lint"], ["lint", annotations, ...source], [
    "check",
    "--quiet",
    ...source,
  ]]
) {
  failed = (await $`${deno} ${args}`.cwd(ROOT).noThrow()).code !== 0 || failed;
}
Deno.exit(failed ? 1 : 0);
