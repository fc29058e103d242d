/** The trait group `security`: what each scanner that a host has last found. */
import { z } from "zod/v4";

const amount = z.int().min(0);

export const URGENCIES = ["high", "medium", "low", "unrated"] as const;

/** Lists are cut to a length, and the counts beside them are whole. */
export const scanResults = {
  lynis: z.object({
    hardening_index: amount.max(100),
    warnings: z.array(z.string()),
    suggestions: amount,
  }),
  debsecan: z.object({
    total: amount,
    fixable: amount,
    /** By id, the most urgent first. */
    cves: z.record(
      z.string(),
      z.object({
        packages: z.array(z.string()),
        urgency: z.enum(URGENCIES),
        remote: z.boolean(),
        fixable: z.boolean(),
      }),
    ),
  }),
  clamav: z.object({ scanned: amount, infected: amount, findings: z.array(z.string()) }),
  rkhunter: z.object({
    /** Those that it names. `suspicions` also counts what merely looks odd. */
    rootkits: amount,
    names: z.array(z.string()),
    suspicions: amount,
    warnings: z.array(z.string()),
  }),
  aide: z.object({
    differences: amount,
    added: amount,
    removed: amount,
    changed: amount,
    paths: z.array(z.string()),
  }),
};

export type ScannerName = keyof typeof scanResults;
export type ScanResults = { [Name in ScannerName]: z.output<typeof scanResults[Name]> };
