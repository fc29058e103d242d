/**
 * Firmware does not say what an erased disk reads as, and after a cryptographic erase it is noise.
 * So random blocks are written all over the disk first, and afterwards none of them may be left.
 */
import { Buffer } from "node:buffer";
import { randomBytes, randomInt } from "node:crypto";
import { KIB } from "../../lib/bytes.ts";
import type { Device } from "./device.ts";

const BLOCK = 4 * KIB;
const SECTOR = 512;
const STRETCHES = 2048;

export interface Marker {
  device: Device;
  at: number;
  bytes: Buffer;
}

/** One at a random place in each stretch of the device, and one at each end. */
export async function plantMarkers(device: Device): Promise<Marker[]> {
  const blocks = Math.ceil(device.size / BLOCK);
  const stretches = Math.min(STRETCHES, blocks);
  const start = (stretch: number): number => Math.floor(stretch * blocks / stretches);
  const places = Array.from(
    { length: stretches },
    (_, own) => randomInt(start(own), start(own + 1)),
  );
  const markers = [...new Set([0, ...places, blocks - 1])].map((block) => (
    { device, at: block * BLOCK, bytes: randomBytes(Math.min(BLOCK, device.size - block * BLOCK)) }
  ));
  for (const { bytes, at } of markers) await device.write(bytes, at);
  await device.settle();
  // A marker that never reached the disk would be gone whatever the erase did.
  for (const { bytes, at } of markers) {
    if (bytes.equals(await device.read(Buffer.alloc(bytes.length), at))) continue;
    throw new Error(`${device.path} does not keep what is written at byte ${at}`);
  }
  return markers;
}

/** Throws if any is left. Gives the one byte that all their places are filled with, if there is one. */
export async function requireGone(markers: Marker[]): Promise<number | undefined> {
  const fillers = new Set<number | undefined>();
  for (const { device, at, bytes } of markers) {
    const now = await device.read(Buffer.alloc(bytes.length), at);
    for (let sector = 0; sector < now.length; sector += SECTOR) {
      if (!now.subarray(sector, sector + SECTOR).equals(bytes.subarray(sector, sector + SECTOR))) {
        continue;
      }
      throw new Error(`${device.path} still holds data at byte ${at + sector}`);
    }
    fillers.add(now.equals(Buffer.alloc(now.length, now[0])) ? now[0] : undefined);
  }
  return fillers.size === 1 ? [...fillers][0] : undefined;
}
