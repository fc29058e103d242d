/** Sanitizes one disk by the best method that works, and reads it back. */
import {
  type Category,
  categoryOf,
  type DiskResult,
  type Method,
} from "../../contract/sandgorgon_disks.ts";
import { timestamp } from "../../lib/clock.ts";
import { describeError } from "../../lib/errors.ts";
import { oneLine } from "../../lib/text.ts";
import { Device } from "./device.ts";
import type { LocalDisk } from "./disks.ts";
import { type Eraser, erasersOf } from "./firmware.ts";
import { plantMarkers, requireGone } from "./markers.ts";

type Verification = NonNullable<DiskResult["verification"]>;
type Say = (progress: string) => void;

export interface WipeOptions {
  minimum: Category;
  /** The BMC's erase, if it has one for this disk. */
  bmc?: Eraser;
  say: Say;
}

export function untouched({ serial, model, size, media }: LocalDisk, note: string): DiskResult {
  const now = timestamp(Date.now());
  const nothing = { method: null, verification: null, started_at: now, finished_at: now };
  return { serial, model, size, media, result: "skipped", note, ...nothing };
}

/** Never throws. */
export async function wipe(
  disk: LocalDisk,
  { minimum, bmc, say }: WipeOptions,
): Promise<DiskResult> {
  const [start, notes] = [untouched(disk, ""), [] as string[]];
  const ended = (outcome: Partial<DiskResult>): DiskResult => (
    {
      ...start,
      ...outcome,
      note: oneLine(notes.join("; "), 2000),
      finished_at: timestamp(Date.now()),
    }
  );
  await using held = new AsyncDisposableStack();
  const devices: Device[] = [];
  try {
    if (disk.size === 0) throw new Error("it reports no size");
    for (const device of disk.devices) devices.push(held.use(await Device.open(device)));
  } catch (error) {
    return untouched(disk, describeError(error));
  }

  const own = await erasersOf(disk).catch((error) => {
    notes.push(`no erase by the drive: ${describeError(error)}`);
    return [];
  });
  const purges = ({ method }: { method: Method }): boolean =>
    categoryOf(method, disk.media) === "purge";
  const ways = [
    ...[bmc ?? [], own].flat().map((eraser) => (
      { method: eraser.method, run: (say: Say) => byFirmware(devices, eraser, say) }
    )),
    { method: "overwrite" as const, run: (say: Say) => byOverwriting(devices, say) },
  ].filter((way) => minimum === "clear" || purges(way))
    .sort((a, b) => Number(purges(b)) - Number(purges(a)));

  for (const { method, run } of ways) {
    try {
      say(method);
      const verification = await run((progress) => say(`${method}, ${progress}`));
      return ended({ result: "sanitized", method, verification });
    } catch (error) {
      notes.push(`${method}: ${describeError(error)}`);
    }
  }
  if (ways.length > 0) return ended({ result: "failed", method: ways.at(-1)!.method });
  notes.push("it has no method that purges");
  return ended({});
}

async function byOverwriting(devices: Device[], say: Say): Promise<Verification> {
  const advance = meter(devices, "writing", say);
  for (const device of devices) await device.fillWithZeros(advance);
  return await readWhole(devices, 0, say);
}

async function byFirmware(devices: Device[], { erase }: Eraser, say: Say): Promise<Verification> {
  const markers = (await Array.fromAsync(devices, plantMarkers)).flat();
  await erase(say);
  for (const device of devices) await device.settle();
  const filler = await requireGone(markers);
  if (filler !== undefined) return await readWhole(devices, filler, say);
  return { kind: "sampled", bytes_read: markers.reduce((sum, { bytes }) => sum + bytes.length, 0) };
}

async function readWhole(devices: Device[], filler: number, say: Say): Promise<Verification> {
  const advance = meter(devices, "reading back", say);
  for (const device of devices) await device.requireFilledWith(filler, advance);
  return { kind: "full", bytes_read: sizeOf(devices) };
}

function sizeOf(devices: Device[]): number {
  return devices.reduce((sum, { size }) => sum + size, 0);
}

function meter(devices: Device[], doing: string, say: Say): (bytes: number) => void {
  let done = 0;
  return (bytes) => say(`${doing} ${Math.floor((done += bytes) * 100 / sizeOf(devices))}%`);
}
