/**
 * Runs test files one after another in one isolate, taking each time the next that no other lane
 * has. Under `deno test` every file has an isolate of its own, and spends most of a second loading
 * the same modules.
 */
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ROOT } from "../paths.ts";

type Body = Deno.TestStepDefinition["fn"];

export interface Plan {
  /** From the project's root, in the order that they are to start. */
  files: string[];
  /** An empty folder that all lanes share. */
  claims: string;
}

export function runLane(name: string, { files, claims }: Plan): void {
  Deno.test(name, async (lane) => {
    for (const [at, file] of files.entries()) {
      if (!claim(join(claims, String(at)))) continue;
      const tests = await testsIn(file).catch((error): Deno.TestStepDefinition[] => [
        { name: "loads", fn: () => Promise.reject(error) },
      ]);
      for (const test of tests) await lane.step({ ...test, name: `${file}: ${test.name}` });
    }
  });
}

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
