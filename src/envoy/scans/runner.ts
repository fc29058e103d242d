import type { ScannerName } from "../../contract/security_traits.ts";
import { type Clock, timestamp } from "../../lib/clock.ts";
import { HOUR } from "../../lib/duration.ts";
import { describeError, MusterError } from "../../lib/errors.ts";
import { tryLock } from "../../lib/lock_file.ts";
import { clip } from "../../lib/text.ts";
import type { Programs } from "../resources/system/programs.ts";
import type { StateFolder } from "../state/folder.ts";
import { type ScanRecords, scansFile } from "./results.ts";
import { type Scan, type Scanner, SCANNERS } from "./scanners.ts";
import { readScanSettings } from "./settings.ts";

const RETRY_MS = 6 * HOUR;

interface Round {
  state: StateFolder;
  programs: Programs;
  clock: Clock;
  /** Without it, those that are due. */
  wanted?: readonly string[];
}

/** Runs scanners one after another. One that is gone or turned off loses its result. */
export async function runScans({ state, programs, clock, wanted }: Round): Promise<ScanRecords> {
  using lock = tryLock(state.at("scans.lock"));
  if (!lock) throw new MusterError("conflict", "a scan is already running on this host");
  const [settings, file] = [readScanSettings(state), scansFile(state)];
  const records = file.readIfSound() ?? {};
  for (const name of Object.keys(SCANNERS) as ScannerName[]) {
    const [scanner, own, last] = [SCANNERS[name], settings[name], records[name]];
    if (!own.enabled || !programs.has(scanner.program)) {
      if (last && delete records[name]) file.write(records);
      continue;
    }
    const everyMs = own.every ?? scanner.everyMs;
    if (last && last.everyMs !== everyMs) {
      last.everyMs = everyMs;
      file.write(records);
    }
    const waitMs = Math.min(everyMs, last?.traits.error ? RETRY_MS : Infinity);
    // A clock that was set back makes it due as well.
    const due = !last || Math.abs(clock() - last.attemptedAt) >= waitMs;
    if (wanted ? !wanted.includes(name) : !due) continue;
    const paths = name === "clamav" ? settings.clamav.paths : undefined;
    const traits = await scan(scanner, {
      programs,
      scratch: state.at("scan"),
      args: own.args,
      paths,
    }).then(
      (result) => ({ ...result, scanned_at: timestamp(clock()) }),
      // What it last found stays, so that a scan that fails does not clear an alarm.
      (error) => ({ ...last?.traits, error: clip(describeError(error), 500) }),
    );
    if (programs.signal.aborted) break;
    records[name] = { attemptedAt: clock(), everyMs, traits };
    file.write(records);
  }
  return records;
}

async function scan(scanner: Scanner<object>, own: Scan): Promise<object> {
  const { programs, scratch } = own;
  const { program, timeoutMs, accept } = scanner;
  await using cleanup = new AsyncDisposableStack();
  await Deno.remove(scratch, { recursive: true }).catch(() => {/* Only a crash leaves it. */});
  await Deno.mkdir(scratch, { mode: 0o700 });
  cleanup.defer(() => Deno.remove(scratch, { recursive: true }));
  const gently = ["nice", "-n", "19", ...programs.has("ionice") ? ["ionice", "-t", "-c", "3"] : []];
  const command = [...gently, program, ...await scanner.args(own)];
  const { stdout, stderr, exitCode } = await programs.run(command, { timeoutMs, accept: "any" })
    .catch((error) => {
      throw new Error(describeError(error).replace(/^nice\b/, program));
    });
  try {
    if (!accept.includes(exitCode!)) throw new Error(`it exited with ${exitCode}`);
    return scanner.read(stdout, own);
  } catch (error) {
    const lastWords = (stderr.trim() || stdout.trim()).split("\n").at(-1);
    throw new Error(
      `${program} failed: ${describeError(error)}${lastWords ? ` (${lastWords.trim()})` : ""}`,
    );
  }
}
