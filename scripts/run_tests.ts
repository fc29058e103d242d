/** Builds the executables, runs the tests against them, and ends with a plain summary line. */
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import $ from "dax";
import { build, ENVOY, MUSTER } from "./build.ts";
import { ROOT } from "./paths.ts";

interface Case {
  name: string;
  outcome: "passed" | "failed" | "skipped";
}

/** Much of a scenario is waiting for other processes. */
const JOBS = Number(Deno.env.get("DENO_JOBS") ?? navigator.hardwareConcurrency + 2);

/** No core is free to help with garbage. */
const V8_FLAGS = "--single-threaded-gc,--min-semi-space-size=32,--initial-old-space-size=256";

/** Runs one `deno test`, and prints it by whole lines, since others print too. */
async function denoTest(args: string[]): Promise<Case[]> {
  const report = join(scratch, `${crypto.randomUUID()}.xml`);
  const child = new Deno.Command(Deno.execPath(), {
    args: ["test", "-A", "--no-check", `--v8-flags=${V8_FLAGS}`, "--junit-path", report, ...args],
    cwd: ROOT,
    env: {
      MUSTER_TEST_SERVER: MUSTER,
      MUSTER_TEST_ENVOY: ENVOY,
      MUSTER_RUNTIME_DIR,
      DENO_JOBS: String(JOBS),
      // A lane is one long test.
      DENO_SLOW_TEST_TIMEOUT: "3600",
    },
    stdin: "null",
    stdout: "piped",
  }).spawn();
  for await (const line of createInterface(Readable.from(child.stdout))) console.log(line);
  const { success } = await child.status;
  const cases = casesIn(await Deno.readTextFile(report).catch(() => ""));
  if (success || cases.some(({ outcome }) => outcome === "failed")) return cases;
  return [...cases, { name: "deno test, outside any test", outcome: "failed" }];
}

function casesIn(junit: string): Case[] {
  return junit.split("<testcase ").slice(1).map((text): Case => ({
    name: /name="(?:lane &gt; )?([^"]*)"/.exec(text)![1]!.replaceAll("&gt;", ">")
      .replaceAll("&apos;", "'"),
    outcome: /<(failure|error)\b/.test(text)
      ? "failed"
      : text.includes("<skipped")
      ? "skipped"
      : "passed",
  })).filter(({ name }) => name !== "lane");
}

await build();
// A scratch system has no network to fetch a package from.
await $`${Deno.execPath()} install --quiet`.cwd(ROOT);
const scratch = await Deno.makeTempDir({ prefix: "muster-tests-" });
const MUSTER_RUNTIME_DIR = join(scratch, "runtime");
// Or each lane would begin by unpacking them.
await Promise.all(
  [MUSTER, ENVOY].map((path) => $`${path} --version`.env({ MUSTER_RUNTIME_DIR }).quiet()),
);
const runs = Deno.args.length > 0
  ? [["--parallel", ...Deno.args]]
  : Array.from({ length: JOBS }, () => ["scripts/test_lane.ts", "--", scratch]);
const cases = (await Promise.all(runs.map(denoTest))).flat();
await Deno.remove(scratch, { recursive: true });

const { passed = [], failed = [], skipped = [] } = Object.groupBy(cases, ({ outcome }) => outcome);
for (const { name, outcome } of [...skipped, ...failed]) console.log(`${outcome}: ${name}`);
console.log(`${passed.length} passed, ${failed.length} failed, ${skipped.length} skipped`);
Deno.exit(failed.length > 0 ? 1 : 0);
