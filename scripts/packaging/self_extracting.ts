/** The form of the executables where `deno compile` cannot fetch its runtime. */
import { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import JSZip from "jszip";
// @ts-types="@types/tar-stream"
import tar from "tar-stream";
import { API_GROUPS } from "../../src/cli/mod.ts";
import type { AgentPlatform } from "../../src/contract/bootstrap.ts";
import { writeAtomic } from "../../src/lib/atomic_file.ts";
import { sha256 } from "../../src/lib/digest.ts";
import type { Program } from "./bundle.ts";
import loader from "./loader.js" with { type: "text" };
import launcher from "./launcher.sh" with { type: "text" };
import { runtimeCache, runtimeFor } from "./runtimes.ts";

export const ENVOY_V8_FLAGS = "--max-opt=1,--max-semi-space-size=1";

const QUICK_WORDS = Object.keys(API_GROUPS).flatMap((words) => words.split(" "));

/** Two blocks of zeros end a tar archive. */
const TAR_END_BYTES = 1024;

interface Scripts {
  functions: Map<Program, string>;
  /** The paths of the scripts that are loaded from beside them. */
  libraries: string[];
}

export async function selfExtracting(
  program: Program,
  { functions, libraries }: Scripts,
  platform: AgentPlatform,
): Promise<Uint8Array> {
  // Gzip members can be joined, so the runtime is compressed once and reused by every build.
  const runtime = await cached(platform, "runtime.tar.gz", async () => {
    const archive = await tarOf({ deno: Deno.readFileSync(await runtimeFor(platform)) });
    return promisify(gzip)(archive.subarray(0, -TAR_END_BYTES));
  });
  const contents: Record<string, Uint8Array> = {};
  for (const [name, text] of functions) {
    contents[`${name}.cjs`] = Buffer.from(text);
    contents[`${name}.js`] = Buffer.from(loader);
  }
  for (const path of libraries) contents[basename(path)] = Deno.readFileSync(path);
  const files = await tarOf(contents);
  const rest = await promisify(gzip)(files);
  const header = launcher
    .replace(
      "@ID@",
      `${program}-${sha256(`${Deno.version.deno} ${platform} ${sha256(files)}`).slice(0, 16)}`,
    )
    .replace("@KIND@", program)
    .replace("@QUICK@", QUICK_WORDS.map((word) => `muster.js:${word}`).join(" | "))
    .replaceAll("@ENVOY_FLAGS@", ENVOY_V8_FLAGS);
  // Padded to the width of its placeholder, so that filling it in moves nothing.
  const offset = String(Buffer.byteLength(header) + 1).padEnd("@OFFSET@".length);
  return Buffer.concat([Buffer.from(header.replace("@OFFSET@", offset)), runtime, rest]);
}

export async function windowsZip(script: string, platform: AgentPlatform): Promise<Uint8Array> {
  const options = { type: "uint8array", compression: "DEFLATE" } as const;
  const runtime = await cached(platform, "runtime.zip", async () => {
    const exe = Deno.readFileSync(await runtimeFor(platform));
    return new JSZip().file("deno.exe", exe).generateAsync(options);
  });
  const command = [
    "@echo off",
    "setlocal",
    'set "MUSTER_LAUNCHER=%~f0"',
    'set "DENO_NO_UPDATE_CHECK=1"',
    `"%~dp0deno.exe" run -A --no-config --no-lock --no-npm "--v8-flags=${ENVOY_V8_FLAGS}" "%~dp0program.js" %*`,
    "",
  ].join("\r\n");
  const zip = await JSZip.loadAsync(runtime);
  return zip.file("program.js", script).file("muster-envoy.cmd", command).generateAsync(options);
}

function tarOf(files: Record<string, Uint8Array>): Promise<Buffer> {
  const archive = tar.pack();
  for (const [name, content] of Object.entries(files)) {
    archive.entry({ name, mode: 0o700, mtime: new Date(0) }, Buffer.from(content));
  }
  archive.finalize();
  return buffer(archive);
}

async function cached(
  platform: AgentPlatform,
  name: string,
  make: () => Promise<Uint8Array>,
): Promise<Uint8Array> {
  const path = join(runtimeCache(platform), name);
  if (!existsSync(path)) writeAtomic(path, await make(), { mode: 0o644 });
  return Deno.readFileSync(path);
}
