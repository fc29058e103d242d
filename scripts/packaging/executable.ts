import { dirname, join, relative } from "node:path";
import $ from "dax";
import type { AgentPlatform } from "../../src/contract/bootstrap.ts";
import { writeAtomic } from "../../src/lib/atomic_file.ts";
import { formatBytes } from "../../src/lib/bytes.ts";
import { asFunction, asModule, bundleLibraries, type Program } from "./bundle.ts";
import { TARGETS } from "./runtimes.ts";
import { ENVOY_V8_FLAGS, selfExtracting, windowsZip } from "./self_extracting.ts";

export interface Output {
  platform: AgentPlatform;
  path: string;
}

/** Bundles a program, and makes an executable of it for each output. */
export async function buildExecutables(program: Program, outputs: Output[]): Promise<void> {
  const scratch = await Deno.makeTempDir({ prefix: "muster-build-" });
  try {
    const libraries = program === "muster" ? await bundleLibraries(scratch) : [];
    for (const { platform, path } of outputs) {
      const { bytes, form } = await pack(program, platform, { scratch, libraries });
      await Deno.mkdir(dirname(path), { recursive: true });
      writeAtomic(path, bytes, { mode: 0o755 });
      console.error(`built ${relative(".", path)}: ${formatBytes(bytes.length)}, ${form}`);
    }
  } finally {
    await Deno.remove(scratch, { recursive: true });
  }
}

async function pack(
  program: Program,
  platform: AgentPlatform,
  { scratch, libraries }: { scratch: string; libraries: string[] },
): Promise<{ bytes: Uint8Array; form: string }> {
  const script = join(scratch, `${program}.js`);
  // An empty program tells whether the runtime can be had, before the real one is bundled for it.
  await Deno.writeTextFile(script, "");
  if (await compile(script, platform, [])) {
    await Deno.writeTextFile(script, await asModule(program));
    const flags = program === "envoy" ? [`--v8-flags=${ENVOY_V8_FLAGS}`] : [];
    flags.push(...libraries.map((path) => `--include=${path}`));
    const bytes = await compile(script, platform, flags);
    if (bytes) return { bytes, form: "compiled" };
  }
  const why = "as deno compile could not fetch its runtime";
  if (platform.startsWith("windows")) {
    const bytes = await windowsZip(await asModule(program), platform);
    return { bytes, form: `a zip, ${why}` };
  }
  // `muster` carries the envoy too, since a server hands itself out as the envoy.
  const carried: Program[] = program === "muster" ? ["envoy", "muster", "quick"] : ["envoy"];
  const functions = new Map(
    await Promise.all(carried.map(async (own) => [own, await asFunction(own)] as const)),
  );
  const bytes = await selfExtracting(program, { functions, libraries }, platform);
  return { bytes, form: `self-extracting, ${why}` };
}

/** Gives `undefined` when the runtime cannot be downloaded. Any other failure is thrown. */
async function compile(
  script: string,
  platform: AgentPlatform,
  flags: string[],
): Promise<Uint8Array | undefined> {
  const output = join(dirname(script), "compiled.exe");
  const args = [...flags, "--target", TARGETS[platform].triple, "--output", output, script];
  const { code, stderr } = await $`${Deno.execPath()} compile -A --no-config --no-check ${args}`
    .cwd(dirname(script)).quiet().noThrow();
  if (code === 0) return Deno.readFileSync(output);
  if (stderr.includes("Setting up base binary")) return undefined;
  throw new Error(`deno compile failed:\n${stderr}`);
}
