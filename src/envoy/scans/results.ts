/** Scans take minutes, so they run apart from trait collection, which reads what they last left. */
import { z } from "zod/v4";
import { timestamp } from "../../lib/clock.ts";
import { DAY, MINUTE, SECOND } from "../../lib/duration.ts";
import type { JsonFile } from "../../lib/json_file.ts";
import type { StateFolder } from "../state/folder.ts";
import type { Collector } from "../traits/collectors.ts";

export const SECURITY_GROUP = "security";
/** More than the longest round of scans. */
const GRACE_MS = 2 * DAY;

/** By scanner. */
const records = z.record(
  z.string(),
  z.object({
    attemptedAt: z.number(),
    everyMs: z.number(),
    traits: z.record(z.string(), z.unknown()),
  }),
);
export type ScanRecords = z.output<typeof records>;

export function scansFile(state: StateFolder): JsonFile<ScanRecords> {
  return state.file("scans.json", records);
}

/** When scans have stopped, an old clean result must not pass for a present one. */
export function securityTraits(
  all: ScanRecords,
  now: number,
): Record<string, Record<string, unknown>> {
  return Object.fromEntries(
    Object.entries(all).map(([name, { attemptedAt, everyMs, traits }]) => [
      name,
      now - attemptedAt > everyMs + GRACE_MS
        ? { ...traits, error: `it has not run since ${timestamp(attemptedAt)}` }
        : traits,
    ]),
  );
}

export function securityCollector(state: StateFolder): Collector {
  return {
    collect: () => securityTraits(scansFile(state).readIfSound() ?? {}, Date.now()),
    everyMs: MINUTE,
    timeoutMs: 5 * SECOND,
  };
}
