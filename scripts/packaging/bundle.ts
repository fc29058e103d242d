import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import $ from "dax";
import { BROWSER_BUNDLE_FLAGS } from "../../src/server/platform/browser_library.ts";
import { ROOT } from "../paths.ts";
import { kept } from "./kept.ts";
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
const LIBRARY_WORKER = /new URL\("[./\w]*\/libraries\/(\w+)\.ts", import[._]meta\d*\.url\)/g;
/** Native code that ssh2 tries to load, and does without. */
const WITHOUT_ADDONS = ["--external=cpu-features", "--external=*.node"];

/** Writes the scripts that `muster` loads from beside itself into a folder, and gives their paths. */
export function bundleLibraries(folder: string): Promise<string[]> {
  return Promise.all(
    readdirSync(join(ROOT, LIBRARIES)).sort().map(async (name) => {
      const path = join(folder, `${basename(name, ".ts")}.js`);
      const flags = name.startsWith("browser_") ? BROWSER_BUNDLE_FLAGS : WITHOUT_ADDONS;
      // ssh2 reads this as it loads, to find files that we do not use.
      const prelude = name === "ssh.ts" ? 'var __dirname = "/";\n' : "";
      const make = async (): Promise<string> =>
        minify(prelude + await denoBundle([...flags, join(LIBRARIES, name)]));
      Deno.writeTextFileSync(path, await kept(basename(path), make));
      return path;
    }),
  );
}

/** The text of a program as one module. */
export function asModule(program: Program): Promise<string> {
  // Deno would read a script that is named outright, long before it is wanted.
  const beside = 'new URL("./$1.js", import.meta.url)';
  return kept(`${program}.mjs`, async () =>
    minify(
      (await bundle(program, "esm"))
        .replace(LIBRARY_IMPORT, `import(${beside}.href)`)
        .replace(LIBRARY_WORKER, beside),
    ));
}

/**
 * The text of a program as one function, for `loader.js`. A function can neither import nor tell
 * where it is, so the loader hands it the means for both.
 */
export function asFunction(program: Program): Promise<string> {
  return kept(`${program}.cjs`, () => makeFunction(program));
}

async function makeFunction(program: Program): Promise<string> {
  const beside = 'new URL("./$1.js", LOADER_META.url)';
  const body = await minify(
    (await bundle(program, "cjs"))
      .replace(LIBRARY_IMPORT, `LOADER_IMPORT(${beside}.href)`)
      .replace(LIBRARY_WORKER, beside)
      .replace(/\bimport(?=\("node:)/g, "LOADER_IMPORT")
      .replace(/\b(import_meta\d*) = \{\};/g, "$1 = LOADER_META;"),
    "cjs",
  );
  // One character beyond ASCII, as some patterns have, would double the text's size in memory.
  const ascii = body.replace(
    /[\u0080-\uffff]/g,
    (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return `(function(require,module,LOADER_META,LOADER_IMPORT){"use strict";${ascii}\n})`;
}

function bundle(program: Program, format: "esm" | "cjs"): Promise<string> {
  const apart = readdirSync(join(ROOT, LIBRARIES)).map((name) => `--external=*/libraries/${name}`);
  return denoBundle([...apart, "--format", format, PROGRAMS[program]]);
}

async function denoBundle(args: string[]): Promise<string> {
  // Deno mends how CommonJS is imported only in an output that is named like a script.
  const output = await Deno.makeTempFile({ prefix: "muster-bundle-", suffix: ".js" });
  try {
    const { code, stderr } = await $`${Deno.execPath()} bundle -o ${output} ${args}`.cwd(ROOT)
      .quiet().noThrow();
    if (code !== 0) throw new Error(`could not bundle ${args.at(-1)}:\n${stderr}`);
    return Deno.readTextFileSync(output);
  } finally {
    await Deno.remove(output);
  }
}
