/** Builds the executables, runs the tests against them, and ends with a plain summary line. */
import { join } from "node:path";
import $ from "dax";
import { build, ENVOY, MUSTER } from "./build.ts";
import { ROOT } from "./paths.ts";
import { LANE_NAME, writeLanes } from "./testing/lanes.ts";

await build();
// A scratch system has no network to fetch a package from.
await $`${Deno.execPath()} install --quiet --frozen`.cwd(ROOT);
const scratch = await Deno.makeTempDir({ prefix: "muster-tests-" });
const report = join(scratch, "report.xml");
// Much of a scenario is waiting for other processes.
const jobs = Number(Deno.env.get("DENO_JOBS") ?? navigator.hardwareConcurrency + 2);
const chosen = Deno.args.length > 0 ? Deno.args : writeLanes(scratch, jobs);
const { code } =
  await $`${Deno.execPath()} test -A --no-check --config deno.json --parallel --junit-path ${report} ${chosen}`
    .cwd(ROOT)
    .env({
      MUSTER_TEST_SERVER: MUSTER,
      MUSTER_TEST_ENVOY: ENVOY,
      MUSTER_RUNTIME_DIR: join(scratch, "runtime"),
      DENO_JOBS: String(jobs),
    })
    .noThrow();

const xml = await Deno.readTextFile(report).catch(() => "");
await Deno.remove(scratch, { recursive: true });
const nameOf = (text: string): string => /name="([^"]*)"/.exec(text)![1]!;
const cases = xml.split("<testcase ").slice(1).filter((text) => !LANE_NAME.test(nameOf(text)));
const failed = cases.filter((text) => /<(failure|error)\b/.test(text)).length;
const skipped = cases.filter((text) => text.includes("<skipped"));
for (const text of skipped) console.log(`skipped: ${nameOf(text)}`);
const passed = cases.length - failed - skipped.length;
// A file that fails to load has no test case to count.
console.log(
  `${passed} passed, ${
    code === 0 ? failed : Math.max(failed, 1)
  } failed, ${skipped.length} skipped`,
);
Deno.exit(code);
