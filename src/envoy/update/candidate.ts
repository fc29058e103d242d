/** A new build, from its download to its taking the place of ours. */
import { Buffer } from "node:buffer";
import { existsSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Release, RELEASE_PURPOSE, signedRelease } from "../../contract/releases.ts";
import { AtomicFile, syncFolder } from "../../lib/atomic_file.ts";
import { DAY, formatDuration } from "../../lib/duration.ts";
import { THIS_PLATFORM, thisExecutable } from "../../lib/executable.ts";
import { runProgram } from "../../lib/process.ts";
import { Verifier } from "../../lib/signing.ts";
import { sleep } from "../../lib/timers.ts";

const NAME = "muster-envoy";
/** What a build on trial prints once it has been answered. Every later build must do so too. */
export const CHECKED_IN = "checked in";

/** The release for this host. Throws unless a key from the trust bundle signed it. */
export function chooseRelease(releases: Release[], keys: readonly string[]): Release {
  const { os, arch } = THIS_PLATFORM;
  const own = releases.find((release) => release.os === os && release.arch === arch);
  if (!own) throw new Error(`the server has no build for ${os}/${arch}`);
  const [text, signature] = [signedRelease(own), Buffer.from(own.signature, "hex")];
  if (keys.some((key) => new Verifier(key).verify(RELEASE_PURPOSE, text, signature))) return own;
  throw new Error("the build is not signed by the release key that this envoy trusts");
}

/** The file to replace. Throws if there is none that is the envoy's alone. */
export function ownExecutable(): string {
  const { path } = thisExecutable();
  if (Deno.build.os === "windows") throw new Error("an envoy cannot replace itself on Windows");
  if (path && basename(path) === NAME) return path;
  throw new Error(`this envoy does not run from a file named ${NAME}`);
}

/** It lies in a folder beside ours, so that a rename can swap them. Disposing removes that. */
export class Candidate implements Disposable {
  readonly #path: string;

  constructor(readonly executable: string, envoyId: string) {
    this.#path = join(dirname(executable), `.muster-update-${envoyId}`, NAME);
  }

  /** Keeps the bytes only if they are that release. */
  async fetch(release: Release, chunks: AsyncIterable<Uint8Array>): Promise<void> {
    this[Symbol.dispose]();
    Deno.mkdirSync(dirname(this.#path), { mode: 0o700 });
    using file = new AtomicFile(this.#path, { mode: 0o755 });
    if (!await file.receive(chunks, release)) {
      throw new Error("the download is not the build that was signed: its SHA-256 differs");
    }
    file.commit();
  }

  /** Runs it as this envoy. Throws unless it checks in within the limit, and then ends cleanly. */
  async prove(
    { stateDir, limitMs, signal }: { stateDir: string; limitMs: number; signal: AbortSignal },
  ): Promise<void> {
    const [late, settled] = [new AbortController(), new AbortController()];
    void sleep(limitMs, settled.signal).then(() => settled.signal.aborted || late.abort());
    let said = "";
    // From where it lies, a self-extracting build would not find the folder that it will use.
    const runtime = join(dirname(this.executable), "../lib/muster");
    const usual = existsSync(runtime) && !Deno.env.get("MUSTER_RUNTIME_DIR");
    const args = ["run", "--trial", formatDuration(limitMs), "--state-dir", stateDir];
    const { exitCode, stderr } = await runProgram(this.#path, args, {
      timeoutMs: DAY,
      signal: AbortSignal.any([signal, late.signal]),
      env: usual ? { MUSTER_RUNTIME_DIR: runtime } : {},
      onStdout(chunk): void {
        said = said.slice(-100) + Buffer.from(chunk).toString();
        if (said.includes(CHECKED_IN)) settled.abort();
      },
    }).finally(() => late.signal.aborted || settled.abort());
    if (signal.aborted) throw new Error("the envoy was stopped while it tried the new build");
    if (late.signal.aborted) {
      throw new Error(`the new build did not check in within ${formatDuration(limitMs)}`);
    }
    if (exitCode === 0 && said.includes(CHECKED_IN)) return;
    const lastWords = stderr.trim().split("\n").at(-1) || "it said nothing";
    throw new Error(`the new build failed its trial, with exit code ${exitCode}: ${lastWords}`);
  }

  install(): void {
    Deno.renameSync(this.#path, this.executable);
    syncFolder(dirname(this.executable));
  }

  [Symbol.dispose](): void {
    rmSync(dirname(this.#path), { recursive: true, force: true });
  }
}
