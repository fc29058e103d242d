import { join } from "node:path";
import $ from "dax";
import { ROOT } from "../paths.ts";

/** The two executables, and the small script that `muster` carries, by their entry points. */
export const PROGRAMS = {
  muster: "main.ts",
  envoy: "src/envoy/main.ts",
  quick: "src/cli/quick.ts",
} as const;
export type Program = keyof typeof PROGRAMS;

/** Makes one self-contained script of a program in `folder`, and gives its path. */
export async function bundle(program: Program, folder: string): Promise<string> {
  const output = join(folder, `${program}.js`);
  const result = await $`${Deno.execPath()} bundle -o ${output} ${PROGRAMS[program]}`
    .cwd(ROOT).quiet().noThrow();
  if (result.code !== 0) throw new Error(`could not bundle ${program}:\n${result.stderr}`);
  return output;
}
