import { join } from "node:path";
import $ from "dax";
import { ROOT } from "../paths.ts";
import { minify } from "./minify.ts";

/** The two executables, and the small script that `muster` carries, by their entry points. */
export const PROGRAMS = {
  muster: "main.ts",
  envoy: "src/envoy/main.ts",
  quick: "src/cli/quick.ts",
} as const;
export type Program = keyof typeof PROGRAMS;

/** Makes one self-contained script of a program in `folder`, and gives its path. */
export async function bundle(
  program: Program,
  folder: string,
  format: "esm" | "cjs" = "esm",
): Promise<string> {
  const output = join(folder, `${program}.${format === "esm" ? "js" : format}`);
  const args = ["--format", format, "-o", output, PROGRAMS[program]];
  const result = await $`${Deno.execPath()} bundle ${args}`.cwd(ROOT).quiet().noThrow();
  if (result.code !== 0) throw new Error(`could not bundle ${program}:\n${result.stderr}`);
  return output;
}

/**
 * A program as one function, for `loader.js`. It loads each of Node's modules only when that
 * is needed, and has no `import.meta`.
 */
export async function asFunction(program: Program, folder: string): Promise<string> {
  const body = await minify(Deno.readTextFileSync(await bundle(program, folder, "cjs")), "cjs");
  // One character beyond ASCII, as some patterns have, would double the text's size in memory.
  const ascii = body.replace(
    /[\u0080-\uffff]/g,
    (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return `(function(require,module){"use strict";${ascii}\n})`;
}
