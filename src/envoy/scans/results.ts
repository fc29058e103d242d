/** Scans take minutes, so they run apart from trait collection, which reads what they last left. */
import { z } from "zod/v4";
import { MINUTE, SECOND } from "../../lib/duration.ts";
import type { JsonFile } from "../../lib/json_file.ts";
import type { StateFolder } from "../state/folder.ts";
import type { Collector } from "../traits/collectors.ts";

export const SECURITY_GROUP = "security";

/** By scanner. */
const records = z.record(
  z.string(),
  z.object({ attemptedAt: z.number(), traits: z.record(z.string(), z.unknown()) }),
);
export type ScanRecords = z.output<typeof records>;

export function scansFile(state: StateFolder): JsonFile<ScanRecords> {
  return state.file("scans.json", records);
}

export function securityTraits(all: ScanRecords): Record<string, Record<string, unknown>> {
  return Object.fromEntries(Object.entries(all).map(([name, { traits }]) => [name, traits]));
}

export function securityCollector(state: StateFolder): Collector {
  return {
    collect: () => securityTraits(scansFile(state).readIfSound() ?? {}),
    everyMs: MINUTE,
    timeoutMs: 5 * SECOND,
  };
}
