/** Disks and their wipes, as the CLI and the envoy both print them. */
import { type Disk, type DiskResult, METHODS } from "../contract/sandgorgon_disks.ts";
import { formatBytes } from "../lib/bytes.ts";
import { paint, printTable } from "../lib/terminal.ts";

const COLOURS = { sanitized: "green", failed: "red", skipped: "yellow" } as const;

export function printDisks(disks: (Disk & { devices?: { path: string }[] })[]): void {
  printTable(
    ["DISK", "MODEL", "SIZE", "MEDIA", disks[0]?.devices ? "DEVICE" : ""],
    disks.map((
      { serial, model, size, media, devices = [] },
    ) => [serial, model, formatBytes(size), media, devices.map(({ path }) => path).join(" ")]),
  );
}

export function printDiskResults(disks: DiskResult[]): void {
  printTable(
    ["DISK", "SIZE", "RESULT", "METHOD", "READ BACK", "NOTE"],
    disks.map(({ serial, size, result, method, verification, note }) => [
      serial,
      formatBytes(size),
      paint(COLOURS[result], result),
      method ? METHODS[method] : "",
      verification?.kind ?? "",
      note,
    ]),
  );
}
