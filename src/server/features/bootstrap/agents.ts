import { join } from "node:path";
import { AGENT_PLATFORMS, type AgentPlatform } from "../../../contract/bootstrap.ts";
import { sha256OfFile } from "../../../lib/digest.ts";
import { MusterError, unlessMissing } from "../../../lib/errors.ts";
import { THIS_PLATFORM } from "../../../lib/executable.ts";

/** The envoy executables that this server hands out. */
export class Agents {
  readonly #digests = new Map<string, { stamp: string; digest: Promise<string> }>();

  /** `ownExecutable` is also an envoy, for the platform that the server runs on. */
  constructor(
    private readonly folder: string,
    private readonly ownExecutable: string | undefined,
  ) {}

  /** The path of a platform's envoy. Throws a 404. */
  require(os: string, arch: string): string {
    const platform = AGENT_PLATFORMS.find((known) => known === `${os}/${arch}`);
    if (!platform) {
      const known = AGENT_PLATFORMS.join(", ");
      throw new MusterError("notFound", `unknown platform ${os}/${arch}. Known: ${known}`);
    }
    const path = this.#pathOf(platform);
    if (path) return path;
    throw new MusterError("notFound", `this server has no envoy for ${platform}`, {
      hint: `Put one at ${platform}/muster-envoy under paths.agent_dist.`,
    });
  }

  /** The SHA-256 of each envoy that there is, by platform. */
  async digests(): Promise<Map<AgentPlatform, string>> {
    const digests = new Map<AgentPlatform, string>();
    for (const platform of AGENT_PLATFORMS) {
      const path = this.#pathOf(platform);
      if (path) digests.set(platform, await this.#digestOf(path));
    }
    return digests;
  }

  #pathOf(platform: AgentPlatform): string | undefined {
    const own = platform === `${THIS_PLATFORM.os}/${THIS_PLATFORM.arch}`;
    return [join(this.folder, platform, "muster-envoy"), own ? this.ownExecutable : undefined]
      .find((path) => path && unlessMissing(() => Deno.statSync(path))?.isFile);
  }

  #digestOf(path: string): Promise<string> {
    const { ino, size, ctime } = Deno.statSync(path);
    const stamp = `${ino} ${size} ${ctime?.getTime()}`;
    if (this.#digests.get(path)?.stamp !== stamp) {
      const digest = sha256OfFile(path);
      digest.catch(() => this.#digests.delete(path));
      this.#digests.set(path, { stamp, digest });
    }
    return this.#digests.get(path)!.digest;
  }
}
