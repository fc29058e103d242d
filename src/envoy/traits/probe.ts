import { join } from "node:path";
import { errorCode } from "../../lib/errors.ts";
import { compareText } from "../../lib/text.ts";
import type { Programs } from "../resources/system/programs.ts";

/** One group of traits. */
export type Group = Record<string, unknown>;

const UNAVAILABLE = ["ENOENT", "ENOTDIR", "EISDIR", "EACCES", "EPERM", "EINVAL"];

/** How a collector looks at the host. Nothing here blocks, so one that hangs holds up no other. */
export class Probe {
  constructor(readonly programs: Programs, private readonly root = "/") {}

  /** A file's text without the space around it, or `undefined` if it is not there for us. */
  async read(path: string): Promise<string | undefined> {
    return (await available(Deno.readTextFile(join(this.root, path))))?.trim();
  }

  /** A file's lines, each split at `separator`. */
  async rows(path: string, separator: string | RegExp = /\s+/): Promise<string[][]> {
    const lines = (await this.read(path))?.split("\n") ?? [];
    return lines.filter(Boolean).map((line) => line.trim().split(separator));
  }

  /** The names in a folder, in order. */
  async list(path: string): Promise<string[]> {
    const entries = await available(Array.fromAsync(Deno.readDir(join(this.root, path))));
    return (entries ?? []).map(({ name }) => name).sort();
  }

  async exists(path: string): Promise<boolean> {
    return await available(Deno.lstat(join(this.root, path))) !== undefined;
  }

  /** What a link points to. */
  target(path: string): Promise<string | undefined> {
    return available(Deno.readLink(join(this.root, path)));
  }
}

async function available<T>(reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (UNAVAILABLE.includes(errorCode(error) ?? "")) return undefined;
    throw error;
  }
}

/** A map in the order of its keys, so that the same facts always give the same hash. */
export function sortedMap<T>(entries: Iterable<readonly [string, T]>): Record<string, T> {
  return Object.fromEntries([...entries].sort(([a], [b]) => compareText(a, b)));
}

/** The failure of a group that only Linux has. */
export function requireLinux(): void {
  if (Deno.build.os !== "linux") throw new Error(`not collected on ${Deno.build.os}`);
}
