import { dirname, join } from "node:path";
import { AGENT_PLATFORMS, type AgentPlatform } from "../../../contract/bootstrap.ts";
import { BUILD_NOTE_FILE, buildNote, type Release } from "../../../contract/releases.ts";
import { sha256OfFile } from "../../../lib/digest.ts";
import { MusterError, unlessMissing } from "../../../lib/errors.ts";
import { THIS_PLATFORM } from "../../../lib/executable.ts";
import { JsonFile } from "../../../lib/json_file.ts";
import { VERSION } from "../../../lib/version.ts";
import { download } from "../../platform/http/download.ts";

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

  /** A platform's envoy as it is now. Throws a 404, or a 409 if it is not what its note says. */
  async describe(os: string, arch: string): Promise<Omit<Release, "signature">> {
    const path = this.require(os, arch);
    const [sha256, { size }] = [await this.#digestOf(path), Deno.statSync(path)];
    const note = path === this.ownExecutable
      ? undefined
      : new JsonFile(join(dirname(path), BUILD_NOTE_FILE), buildNote).read();
    if (note && note.sha256 !== sha256) {
      throw new MusterError(
        "conflict",
        `the envoy for ${os}/${arch} is not the build that its ${BUILD_NOTE_FILE} describes`,
        { hint: "Copy both into paths.agent_dist again." },
      );
    }
    return { version: note?.version ?? VERSION, os, arch, sha256, size };
  }

  async download({ os, arch }: { os: string; arch: string }, request: Request): Promise<Response> {
    const path = this.require(os, arch);
    const headers = { "content-length": String((await Deno.stat(path)).size) };
    const body = request.method === "HEAD" ? null : (await Deno.open(path)).readable;
    return download(body, { filename: "muster-envoy", type: "application/octet-stream", headers });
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
    const { ino, size, ctime, mtime } = Deno.statSync(path);
    const stamp = `${ino} ${size} ${ctime?.getTime()} ${mtime?.getTime()}`;
    if (this.#digests.get(path)?.stamp !== stamp) {
      const digest = sha256OfFile(path);
      digest.catch(() => this.#digests.delete(path));
      this.#digests.set(path, { stamp, digest });
    }
    return this.#digests.get(path)!.digest;
  }
}
