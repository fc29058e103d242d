import * as fs from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { errorCode } from "../../../lib/errors.ts";

/** A name in a folder that has been reached safely. */
export interface Entry {
  /** The path to give to the system. Whatever is there must not be followed if it is a link. */
  at: string;
  /** `undefined` when nothing is there. */
  stats: fs.Stats | undefined;
  /** An unprivileged user could put something else there. */
  exposed: boolean;
}

interface Folder {
  at: string;
  /** With links resolved. */
  real: string;
  stats: fs.Stats;
}

const { O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK, O_RDONLY } = fs.constants;
const PRIVILEGED = Deno.uid() === 0;
const CAN_PIN = Deno.build.os === "linux" && fs.existsSync("/proc/self/fd");
const MOST_LINKS = 40;
const STICKY = 0o1000;

/**
 * Walks paths one name at a time, so that root never follows a link that a user controls. A folder
 * that a user could swap is held open and then named by its descriptor, so that swapping it after
 * the check gains nothing. Outside Linux there is the check alone.
 */
export class Folders implements Disposable {
  readonly #known = new Map<string, Folder>();
  readonly #pinned = new Map<number, string>();
  /** Another object after each {@link forget}. What is known of the host can be kept under it. */
  epoch: object = {};

  /** What is at a path, or `undefined` when its folder is missing. */
  find(path: string): Entry | undefined {
    const parent = this.#reach(dirname(path), { create: false, links: 0 });
    return parent && entryIn(parent, basename(path));
  }

  /** Like {@link find}, making any folders that are missing. */
  prepare(path: string): Entry {
    return entryIn(this.#reach(dirname(path), { create: true, links: 0 })!, basename(path));
  }

  /** The real path of the folder at `path`, following links that root controls. */
  realFolder(path: string): string | undefined {
    return this.#reach(path, { create: false, links: 0 })?.real;
  }

  /** Whether a path may be handed to a program: its folder exists, and no user could swap it. */
  isOurs(path: string): boolean {
    const entry = this.find(path);
    return entry !== undefined && !entry.exposed && !entry.at.startsWith("/proc/self/");
  }

  /** The names in a folder, in order. A missing folder has none. */
  names(path: string): string[] {
    const folder = this.#reach(path, { create: false, links: 0 });
    return folder ? fs.readdirSync(folder.at).sort() : [];
  }

  /** Puts real paths in place of descriptors, in a message from the system. */
  readable(message: string): string {
    return message.replace(/\/proc\/self\/fd\/(\d+)/g, (all, fd) => this.#pinned.get(+fd) ?? all);
  }

  /** Call after anything that may have changed the host. */
  forget(): void {
    for (const fd of this.#pinned.keys()) fs.closeSync(fd);
    this.#pinned.clear();
    this.#known.clear();
    this.epoch = {};
  }

  [Symbol.dispose](): void {
    this.forget();
  }

  #reach(path: string, how: { create: boolean; links: number }): Folder | undefined {
    let folder = this.#known.get(path);
    if (folder) return folder;
    if (dirname(path) === path) folder = { at: path, real: path, stats: fs.statSync(path) };
    else {
      const parent = this.#reach(dirname(path), how);
      folder = parent && this.#enter(parent, basename(path), how);
    }
    if (folder) this.#known.set(path, folder);
    return folder;
  }

  #enter(
    parent: Folder,
    name: string,
    how: { create: boolean; links: number },
  ): Folder | undefined {
    const real = join(parent.real, name);
    let entry = entryIn(parent, name);
    if (!entry.stats) {
      if (!how.create) return undefined;
      makeParent(entry.at);
      entry = entryIn(parent, name);
    }
    const { at, stats, exposed } = entry;
    if (stats?.isSymbolicLink()) {
      if (exposed) throw new Error(`${real} is a link that an unprivileged user controls`);
      if (how.links >= MOST_LINKS) throw new Error(`${real} is one of a loop of links`);
      const target = resolve(parent.real, fs.readlinkSync(at));
      return this.#reach(target, { ...how, links: how.links + 1 });
    }
    if (!stats?.isDirectory()) throw new Error(`${real} is not a folder`);
    if (!exposed || !CAN_PIN) return { at, real, stats };
    const fd = fs.openSync(at, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    this.#pinned.set(fd, real);
    return { at: `/proc/self/fd/${fd}`, real, stats: fs.fstatSync(fd) };
  }
}

function entryIn(parent: Folder, name: string): Entry {
  // Both parts are clean already, and `join` would take as long as the system call.
  const at = parent.at.endsWith(sep) ? parent.at + name : parent.at + sep + name;
  const stats = fs.lstatSync(at, { throwIfNoEntry: false });
  const { uid, mode } = parent.stats;
  // In a sticky folder such as /tmp, others cannot touch what root owns.
  const othersMayWrite = (mode & 0o022) !== 0 && !((mode & STICKY) !== 0 && stats?.uid === 0);
  return { at, stats, exposed: PRIVILEGED && (uid !== 0 || othersMayWrite) };
}

function makeParent(at: string): void {
  try {
    fs.mkdirSync(at, 0o755);
  } catch (error) {
    if (errorCode(error) === "EEXIST") return;
    throw error;
  }
  if (Deno.build.os === "windows") return;
  // The mode must not depend on the umask that the envoy was started with.
  using folder = openEntry(at, "folder");
  fs.fchmodSync(folder.fd, (folder.stats.mode & 0o2000) | 0o755);
}

/** An open file or folder. */
export interface Opened extends Disposable {
  fd: number;
  stats: fs.Stats;
}

/** Opens what is at an entry for reading. Throws if it has become a link or another kind. */
export function openEntry(at: string, kind: "file" | "folder"): Opened {
  const fd = fs.openSync(at, O_RDONLY | (O_NOFOLLOW ?? 0) | (O_NONBLOCK ?? 0));
  const stats = fs.fstatSync(fd);
  if (kindOf(stats) === kind) return { fd, stats, [Symbol.dispose]: () => fs.closeSync(fd) };
  fs.closeSync(fd);
  throw new Error(`${at} was replaced by a ${kindOf(stats)} while it was being worked on`);
}

export function kindOf(stats: fs.Stats): "file" | "folder" | "link" | "special file" {
  if (stats.isSymbolicLink()) return "link";
  return stats.isFile() ? "file" : stats.isDirectory() ? "folder" : "special file";
}

/** The failure for a path that holds something which a resource will not destroy. */
export function inTheWay(path: string, stats: fs.Stats, wanted: string): Error {
  return new Error(`${path} is a ${kindOf(stats)}, not a ${wanted}, and is left alone`);
}
