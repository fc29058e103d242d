/** Builds the executables, runs the tests against them, and ends with a plain summary line. */
import { join } from "node:path";
import $ from "dax";
import { build, ENVOY, MUSTER } from "./build.ts";
import { ROOT } from "./paths.ts";

await build();
const scratch = await Deno.makeTempDir({ prefix: "muster-tests-" });
const report = join(scratch, "report.xml");
const { code } =
  await $`${Deno.execPath()} test -A --no-check --parallel --junit-path ${report} ${Deno.args}`
    .cwd(ROOT)
    .env({
      MUSTER_TEST_SERVER: MUSTER,
      MUSTER_TEST_ENVOY: ENVOY,
      MUSTER_RUNTIME_DIR: join(scratch, "runtime"),
      // Most of a scenario is waiting for other processes.
      DENO_JOBS: Deno.env.get("DENO_JOBS") ?? String(navigator.hardwareConcurrency + 1),
    })
    .noThrow();

const xml = await Deno.readTextFile(report).catch(() => "");
await Deno.remove(scratch, { recursive: true });
const cases = xml.split("<testcase ").slice(1);
const failed = cases.filter((text) => /<(failure|error)\b/.test(text)).length;
const skipped = cases.filter((text) => text.includes("<skipped"));
for (const text of skipped) console.log(`skipped: ${/name="([^"]*)"/.exec(text)?.[1]}`);
const passed = cases.length - failed - skipped.length;
// A file that fails to load has no test case to count.
console.log(
  `${passed} passed, ${
    code === 0 ? failed : Math.max(failed, 1)
  } failed, ${skipped.length} skipped`,
);
Deno.exit(code);
