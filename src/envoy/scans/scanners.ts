/** How each scanner is run. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { ScannerName, ScanResults } from "../../contract/security_traits.ts";
import { DAY, HOUR } from "../../lib/duration.ts";
import { unlessMissing } from "../../lib/errors.ts";
import { Probe } from "../traits/probe.ts";
import type { Programs } from "../resources/system/programs.ts";
import { parseAide, parseClamav, parseDebsecan, parseLynis, parseRkhunter } from "./parsers.ts";

export interface Scan {
  programs: Programs;
  /** An empty folder, which is removed afterwards. */
  scratch: string;
  /** The operator's own, which go after ours. */
  args: readonly string[];
  paths: readonly string[] | undefined;
}

export interface Scanner<Result> {
  program: string;
  everyMs: number;
  timeoutMs: number;
  /** The exit codes with which it may have a result. */
  accept: number[];
  args(scan: Scan): string[] | Promise<string[]>;
  read(stdout: string, scan: Scan): Result;
}

const CLAMAV_PATHS = [
  "/home",
  "/opt",
  "/root",
  "/srv",
  "/tmp",
  "/usr/local",
  "/var/tmp",
  "/var/www",
];
/** Debian's AIDE has no configuration unless it is told of this one. */
const AIDE_CONFIG = "/etc/aide/aide.conf";

export const SCANNERS: { [Name in ScannerName]: Scanner<ScanResults[Name]> } = {
  lynis: {
    program: "lynis",
    everyMs: DAY,
    timeoutMs: HOUR,
    accept: [0, 78],
    args: ({ scratch, args }) => [
      ...["audit", "system", "--cronjob", "--no-log", "--report-file", join(scratch, "report")],
      ...args,
    ],
    read: (_, { scratch }) =>
      parseLynis(unlessMissing(() => Deno.readTextFileSync(join(scratch, "report"))) ?? ""),
  },
  debsecan: {
    program: "debsecan",
    everyMs: DAY,
    timeoutMs: HOUR,
    accept: [0],
    async args({ programs, args }): Promise<string[]> {
      // Only with a suite does it know which fixes this release has.
      const release = await new Probe(programs).read("/etc/os-release") ?? "";
      const suite = /^ID="?debian"?$/m.test(release) &&
        /^VERSION_CODENAME="?(\w+)/m.exec(release)?.[1];
      return ["--format", "summary", ...suite ? ["--suite", suite] : [], ...args];
    },
    read: parseDebsecan,
  },
  clamav: {
    program: "clamscan",
    everyMs: 7 * DAY,
    timeoutMs: 12 * HOUR,
    // 2 is also for a file that went away during the scan.
    accept: [0, 1, 2],
    args: ({ args, paths }) => [
      ...["--recursive", "--infected", "--cross-fs=no", ...args],
      ...paths ?? CLAMAV_PATHS.filter(existsSync),
    ],
    read: parseClamav,
  },
  rkhunter: {
    program: "rkhunter",
    everyMs: DAY,
    timeoutMs: 2 * HOUR,
    accept: [0, 1],
    args: ({ scratch, args }) => [
      ...["--check", "--skip-keypress", "--nocolors", "--report-warnings-only", "--summary"],
      ...["--no-mail-on-warning", "--lang", "en", "--logfile", join(scratch, "log"), ...args],
    ],
    read: parseRkhunter,
  },
  aide: {
    program: "aide",
    everyMs: DAY,
    timeoutMs: 6 * HOUR,
    accept: [0, 1, 2, 3, 4, 5, 6, 7],
    args: ({ args }) => [
      "--check",
      ...existsSync(AIDE_CONFIG) ? ["--config", AIDE_CONFIG] : [],
      ...args,
    ],
    read: parseAide,
  },
};
