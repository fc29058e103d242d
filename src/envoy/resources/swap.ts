import { Buffer } from "node:buffer";
import * as fs from "node:fs";
import { dirname } from "node:path";
import { partialPathFor } from "../../lib/atomic_file.ts";
import { formatBytes, KIB, MIB } from "../../lib/bytes.ts";
import { MINUTE } from "../../lib/duration.ts";
import { unlessMissing } from "../../lib/errors.ts";
import { swap } from "../../policy/resources/swap.ts";
import { type Change, type Host, provider } from "./provider.ts";
import { combined, type Command, requireLinuxFor, running } from "./system/commands.ts";
import { realDevice } from "./system/devices.ts";
import { checkFstab, FSTAB } from "./system/fstab.ts";
import { fieldsOf } from "./system/mount_table.ts";
import { Programs } from "./system/programs.ts";

const SLOW_MS = 30 * MINUTE;
const SIGNATURE = "SWAPSPACE2";

export const swapProvider = provider(swap, {
  watches: ({ path }) => [FSTAB, path],

  async check({ path, state, size, priority }, host): Promise<Change | undefined> {
    requireLinuxFor("swap");
    const entry = host.folders.find(path);
    if (entry?.stats && entry.exposed) {
      throw new Error(`an unprivileged user could replace ${path}`);
    }
    const real = realDevice(path);
    const stats = real === undefined ? undefined : fs.statSync(real);
    const active = activeSwaps().find(([own]) => own === real);
    if (stats && !active && !isSwap(real!, stats)) {
      throw new Error(`${path} is not swap space, and is left alone`);
    }
    const step = (summary: string, command: Command): Change => (
      { action: "updated", summary, apply: running(Programs.of(host), [command], SLOW_MS) }
    );
    const off = active && step(`stops using ${path}`, ["swapoff", path]);
    const isOurs = ([device = "", , type]: string[]): boolean =>
      type === "swap" && (device === path || (real !== undefined && realDevice(device) === real));
    if (state === "absent") {
      const removal = {
        action: "removed",
        summary: path,
        apply: () => fs.unlinkSync(real!),
      } as const;
      const line = await checkFstab(isOurs, undefined, host);
      return combined([off, line, stats?.isFile() && removal], "removed");
    }

    if (size === undefined && !stats) {
      throw new Error(`${path} does not exist. To make it, give a size`);
    }
    if (size !== undefined && (path.startsWith("/dev/") || stats?.isBlockDevice())) {
      throw new Error('"size" is for a file, not for a device');
    }
    const remake = size !== undefined && stats?.size !== size;
    const restart = remake || (priority !== undefined && active?.[4] !== String(priority));
    const options = priority === undefined ? "defaults" : `pri=${priority}`;
    const ranked = priority === undefined ? [] : ["-p", String(priority)];
    const summary = `${path} of ${formatBytes(size ?? 0)}`;
    return combined([
      restart && off,
      remake && { action: "created", summary, apply: () => makeFile(real ?? path, size, host) },
      (restart || !active) && step(`uses ${path}`, ["swapon", ...ranked, path]),
      await checkFstab(isOurs, [path, "none", "swap", options, "0", "0"], host),
    ]);
  },
});

function activeSwaps(): string[][] {
  const table = unlessMissing(() => Deno.readTextFileSync("/proc/swaps")) ?? "";
  return table.split("\n").slice(1).filter(Boolean).map(fieldsOf);
}

/** The signature ends the first page, whose size depends on the machine. */
function isSwap(path: string, stats: fs.Stats): boolean {
  if (!stats.isFile() && !stats.isBlockDevice()) return false;
  using file = Deno.openSync(path);
  const head = Buffer.alloc(64 * KIB);
  file.readSync(head);
  return [4, 16, 64].some((kib) =>
    head.subarray(0, kib * KIB).toString("latin1").endsWith(SIGNATURE)
  );
}

async function makeFile(path: string, size: number, host: Host): Promise<void> {
  if (host.folders.prepare(path).exposed) {
    throw new Error(`an unprivileged user can write in ${dirname(path)}`);
  }
  const [programs, next] = [Programs.of(host), partialPathFor(path)];
  fs.writeFileSync(next, "", { mode: 0o600, flag: "wx" });
  try {
    // Btrfs swaps only to a file that it does not copy on write. Others refuse the flag.
    if (programs.has("chattr")) await programs.run(["chattr", "+C", next], { accept: "any" });
    const fill = [
      "dd",
      "if=/dev/zero",
      `of=${next}`,
      "bs=1M",
      `count=${size / MIB}`,
      "conv=notrunc",
    ];
    await running(programs, [fill, ["mkswap", next]], SLOW_MS)();
    fs.renameSync(next, path);
  } finally {
    fs.rmSync(next, { force: true });
  }
}
