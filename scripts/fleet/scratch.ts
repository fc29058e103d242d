import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { HOUR } from "../../src/lib/duration.ts";
import { errorCode, unlessMissing } from "../../src/lib/errors.ts";
import { sleep } from "../../src/lib/timers.ts";

/** Files by their path inside a folder. */
export type Files = Record<string, string | Uint8Array>;

/** A temporary folder, removed when it is disposed. */
export class Scratch implements Disposable {
  readonly root: string = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "muster-" }));

  path(...parts: string[]): string {
    return join(this.root, ...parts);
  }

  /** A file's text, or `undefined` when it is missing. */
  read(...parts: string[]): string | undefined {
    return unlessMissing(() => Deno.readTextFileSync(this.path(...parts)));
  }

  /** Writes files under `folder`, and gives that folder's path. */
  write(files: Files, folder = ""): string {
    Deno.mkdirSync(this.path(folder), { recursive: true });
    for (const [name, content] of Object.entries(files)) {
      const path = this.path(folder, name);
      Deno.mkdirSync(dirname(path), { recursive: true });
      Deno.writeFileSync(
        path,
        typeof content === "string" ? new TextEncoder().encode(content) : content,
      );
    }
    return this.path(folder);
  }

  [Symbol.dispose](): void {
    Deno.removeSync(this.root, { recursive: true });
  }
}

/**
 * Waits until `probe` gives something truthy, and gives that. A file that it cannot find is taken
 * as not there yet. The limit only ends a hang. Without `everyMs` it asks less often as time goes by,
 * since asking a server takes CPU from what is being waited for.
 */
export async function until<T>(
  what: string,
  probe: () => T | Promise<T>,
  { limitMs = 90_000, everyMs }: { limitMs?: number; everyMs?: number } = {},
): Promise<NonNullable<Exclude<T, false>>> {
  const deadline = performance.now() + limitMs;
  for (let turn = 0;; await sleep(everyMs ?? Math.min(30 * 1.5 ** turn++, 400))) {
    const value = await Promise.try(probe).catch((error) => {
      if (errorCode(error) !== "ENOENT" || performance.now() > deadline) throw error;
    });
    if (value) return value as NonNullable<Exclude<T, false>>;
    if (performance.now() > deadline) throw new Error(`gave up waiting until ${what}`);
  }
}

/**
 * A free loopback port, from below the range that the system hands to outgoing connections. It is
 * bound only later, and is free again during a restart, so no other test is given it for an hour.
 */
export function freePort(): number {
  const claims = join(tmpdir(), `muster-ports-${Deno.uid()}`);
  Deno.mkdirSync(claims, { recursive: true });
  while (true) {
    const port = 10_000 + Math.floor(Math.random() * 20_000);
    const claim = join(claims, String(port));
    const claimedAt = unlessMissing(() => Deno.statSync(claim).mtime!.getTime()) ?? Date.now();
    if (Date.now() - claimedAt > HOUR) unlessMissing(() => Deno.removeSync(claim));
    try {
      Deno.writeTextFileSync(claim, "", { createNew: true });
      Deno.listen({ hostname: "127.0.0.1", port }).close();
      return port;
    } catch (error) {
      const { AddrInUse, AlreadyExists } = Deno.errors;
      if (!(error instanceof AddrInUse || error instanceof AlreadyExists)) throw error;
    }
  }
}
