import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import $ from "dax";
import type { AgentPlatform } from "../../src/contract/bootstrap.ts";
import { THIS_PLATFORM } from "../../src/lib/executable.ts";

/** Each platform's name for `deno compile`, and the npm package in which Deno's makers ship it. */
export const TARGETS: Record<AgentPlatform, { triple: string; npm: string }> = {
  "linux/amd64": { triple: "x86_64-unknown-linux-gnu", npm: "@deno/linux-x64-glibc" },
  "linux/arm64": { triple: "aarch64-unknown-linux-gnu", npm: "@deno/linux-arm64-glibc" },
  "darwin/amd64": { triple: "x86_64-apple-darwin", npm: "@deno/darwin-x64" },
  "darwin/arm64": { triple: "aarch64-apple-darwin", npm: "@deno/darwin-arm64" },
  "windows/amd64": { triple: "x86_64-pc-windows-msvc", npm: "@deno/win32-x64" },
};

export const HOST = `${THIS_PLATFORM.os}/${THIS_PLATFORM.arch}` as AgentPlatform;

/** Where downloads and compressed runtimes are kept between builds. */
export function runtimeCache(platform: AgentPlatform): string {
  const caches = Deno.env.get("XDG_CACHE_HOME") || join(homedir(), ".cache");
  const folder = join(caches, "muster-build", Deno.version.deno, platform);
  Deno.mkdirSync(folder, { recursive: true });
  return folder;
}

/** The path of the official Deno for a platform, in the version that is running this. */
export async function runtimeFor(platform: AgentPlatform): Promise<string> {
  if (platform === HOST) return Deno.execPath();
  const cache = runtimeCache(platform);
  const name = platform.startsWith("windows") ? "deno.exe" : "deno";
  if (!existsSync(join(cache, name))) {
    const wanted = `${TARGETS[platform].npm}@${Deno.version.deno}`;
    const archive = await $`npm pack --silent ${wanted}`.cwd(cache).text();
    await $`tar -xzf ${archive} package/${name} && mv package/${name} ${name} && rm -r package ${archive}`
      .cwd(cache);
  }
  return join(cache, name);
}
