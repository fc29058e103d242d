/**
 * Runs test files one after another, taking each time the next that no other lane has. Its argument
 * is a folder that the lanes share. Left to itself `deno test` gives every file an isolate, in which
 * loading the same modules again takes most of a second.
 */
import { globSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ROOT } from "./paths.ts";

type Body = Deno.TestStepDefinition["fn"];

/** The first run for minutes. The unit tests come last, and fill the gaps. */
const LONGEST_FIRST = [
  "tests/{system,*_system,console_pages,bootstrap,tasks_crash,outbox}_test.ts",
  "tests/{spanner,swarm,secrets,backup,config,faults,notifications,certificates}*_test.ts",
  "tests/**/*_test.{ts,tsx}",
  "src/{swarm/gitback,envoy/sync,server/platform/secrets}/**/*_test.ts",
  "{src,scripts}/**/*_test.{ts,tsx}",
];

Deno.test("lane", async (lane) => {
  const files = new Set(LONGEST_FIRST.flatMap((glob) => globSync(glob, { cwd: ROOT }).sort()));
  for (const file of files) {
    if (!claim(join(Deno.args[0]!, encodeURIComponent(file)))) continue;
    const tests = await testsIn(file).catch((error): Deno.TestStepDefinition[] => [
      { name: "loads", fn: () => Promise.reject(error) },
    ]);
    for (const test of tests) await lane.step({ ...test, name: `${file}: ${test.name}` });
  }
});

function claim(path: string): boolean {
  try {
    Deno.mkdirSync(path);
    return true;
  } catch (error) {
    if (error instanceof Deno.errors.AlreadyExists) return false;
    throw error;
  }
}

/** Loads a file, and gives what it hands to `Deno.test`. */
async function testsIn(file: string): Promise<Deno.TestStepDefinition[]> {
  const tests: Deno.TestStepDefinition[] = [];
  const test = (...parts: (string | Body | Partial<Deno.TestStepDefinition>)[]): void => {
    const fields = parts.map((part) =>
      typeof part === "string" ? { name: part } : typeof part === "function" ? { fn: part } : part
    );
    tests.push(Object.assign({}, ...fields));
  };
  Object.assign(Deno, { test });
  await import(pathToFileURL(join(ROOT, file)).href);
  if (tests.length === 0) throw new Error(`${file} has no test`);
  return tests;
}
