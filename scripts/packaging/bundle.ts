import { basename, join } from "node:path";
import $ from "dax";
import { BROWSER_BUNDLE_FLAGS } from "../../src/server/platform/browser_library.ts";
import { ROOT } from "../paths.ts";
import { minify } from "./minify.ts";

/** The two executables, and the small script that `muster` carries, by their entry points. */
export const PROGRAMS = {
  muster: "main.ts",
  envoy: "src/envoy/main.ts",
  quick: "src/cli/quick.ts",
} as const;
export type Program = keyof typeof PROGRAMS;

/** Each file here becomes a script of its own, so that not even its text is loaded until used. */
const LIBRARIES = "src/server/platform/libraries";
const LIBRARY_IMPORT = /import\("[./\w]*\/libraries\/(\w+)\.ts"\)/g;
const LIBRARY_WORKER = /new URL\("[./\w]*\/libraries\/(\w+)\.ts", import\.meta\.url\)/g;
/** Native code that ssh2 tries to load, and does without. */
const WITHOUT_ADDONS = ["--external=cpu-features", "--external=*.node"];

/** Makes the scripts that `muster` loads from beside itself, and gives their paths. */
export async function bundleLibraries(folder: string): Promise<string[]> {
  const paths: string[] = [];
  for (const { name } of Deno.readDirSync(join(ROOT, LIBRARIES))) {
    const path = join(folder, `${basename(name, ".ts")}.js`);
    paths.push(path);
    const flags = name.startsWith("browser_") ? BROWSER_BUNDLE_FLAGS : WITHOUT_ADDONS;
    await denoBundle([...flags, "-o", path, join(LIBRARIES, name)]);
    // ssh2 reads this as it loads, to find files that we do not use.
    if (name === "ssh.ts") {
      Deno.writeTextFileSync(path, `var __dirname = "/";\n${Deno.readTextFileSync(path)}`);
    }
  }
  return paths.sort();
}

/** Makes one script of a program in `folder`, and gives its path. */
export async function bundle(
  program: Program,
  folder: string,
  format: "esm" | "cjs" = "esm",
): Promise<string> {
  const output = join(folder, `${program}.${format === "esm" ? "js" : format}`);
  const apart = [...Deno.readDirSync(join(ROOT, LIBRARIES))]
    .map(({ name }) => `--external=*/libraries/${name}`);
  await denoBundle([...apart, "--format", format, "-o", output, PROGRAMS[program]]);
  // The server is never one of the functions, which is as well, since they could not import.
  if (format === "cjs") return output;
  // Deno would read a script that is named outright, long before it is wanted.
  const beside = 'new URL("./$1.js", import.meta.url)';
  const script = Deno.readTextFileSync(output)
    .replace(LIBRARY_IMPORT, `import(${beside}.href)`)
    .replace(LIBRARY_WORKER, beside);
  Deno.writeTextFileSync(output, script);
  return output;
}

async function denoBundle(args: string[]): Promise<void> {
  const result = await $`${Deno.execPath()} bundle ${args}`.cwd(ROOT).quiet().noThrow();
  if (result.code !== 0) throw new Error(`could not bundle ${args.at(-1)}:\n${result.stderr}`);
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
