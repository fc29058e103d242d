import { basename, dirname, join, relative } from "node:path";
import $ from "dax";
import type { AgentPlatform } from "../../src/contract/bootstrap.ts";
import { writeAtomic } from "../../src/lib/atomic_file.ts";
import { formatBytes } from "../../src/lib/bytes.ts";
import { asFunction, bundle, bundleLibraries, type Program } from "./bundle.ts";
import { minify } from "./minify.ts";
import { TARGETS } from "./runtimes.ts";
import { ENVOY_V8_FLAGS, selfExtracting } from "./self_extracting.ts";

export interface Output {
  platform: AgentPlatform;
  path: string;
}

/** Each function is packed once, though both executables carry the envoy's. */
const packed = new Map<Program, string>();

/** Bundles a program, and makes an executable of it for each output. */
export async function buildExecutables(program: Program, outputs: Output[]): Promise<void> {
  const scratch = await Deno.makeTempDir({ prefix: "muster-build-" });
  try {
    const script = await bundle(program, scratch);
    const libraries = program === "muster" ? await bundleLibraries(scratch) : [];
    for (const path of [script, ...libraries]) {
      await Deno.writeTextFile(path, await minify(await Deno.readTextFile(path)));
    }
    // `muster` carries the envoy too, since a server hands itself out as the envoy.
    const carried: Program[] = program === "muster" ? ["envoy", "muster", "quick"] : ["envoy"];
    const functions = new Map<Program, string>();
    for (const own of carried) {
      if (!packed.has(own)) packed.set(own, await asFunction(own, scratch));
      functions.set(own, packed.get(own)!);
    }
    const scripts = {
      script: Deno.readFileSync(script),
      functions,
      libraries: Object.fromEntries(
        libraries.map((own) => [basename(own), Deno.readFileSync(own)]),
      ),
    };
    for (const { platform, path } of outputs) {
      const compiled = await compile(program, { script, libraries }, platform);
      const bytes = compiled ?? await selfExtracting(program, scripts, platform);
      await Deno.mkdir(dirname(path), { recursive: true });
      writeAtomic(path, bytes, { mode: 0o755 });
      const fallback = platform.startsWith("windows") ? "a zip" : "self-extracting";
      const form = compiled
        ? "compiled"
        : `${fallback}, as deno compile could not fetch its runtime`;
      console.error(`built ${relative(".", path)}: ${formatBytes(bytes.length)}, ${form}`);
    }
  } finally {
    await Deno.remove(scratch, { recursive: true });
  }
}

/** Gives `undefined` when the runtime cannot be downloaded. Any other failure is thrown. */
async function compile(
  program: Program,
  { script, libraries }: { script: string; libraries: string[] },
  platform: AgentPlatform,
): Promise<Uint8Array | undefined> {
  const output = join(dirname(script), "compiled.exe");
  const flags = program === "envoy" ? [`--v8-flags=${ENVOY_V8_FLAGS}`] : [];
  flags.push(...libraries.map((path) => `--include=${path}`));
  const args = [...flags, "--target", TARGETS[platform].triple, "--output", output, script];
  const { code, stderr } = await $`${Deno.execPath()} compile -A --no-config --no-check ${args}`
    .cwd(dirname(script)).quiet().noThrow();
  if (code === 0) return Deno.readFileSync(output);
  if (stderr.includes("Setting up base binary")) return undefined;
  throw new Error(`deno compile failed:\n${stderr}`);
}
