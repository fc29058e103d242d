import { misuse } from "../../lib/prompts.ts";
import { shutdownSignal } from "../../lib/shutdown.ts";
import { didYouMean } from "../../lib/suggest.ts";
import { printJson, remark } from "../../lib/terminal.ts";
import { Programs } from "../resources/system/programs.ts";
import { securityTraits } from "../scans/results.ts";
import { runScans } from "../scans/runner.ts";
import { SCANNERS } from "../scans/scanners.ts";
import type { StateFolder } from "../state/folder.ts";

/** Exits 1 if a scan failed, or one that was named could not run. What it finds is no failure. */
export async function scan(state: StateFolder, names: string[]): Promise<void> {
  const known = Object.keys(SCANNERS);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown) {
    throw misuse(`there is no scanner "${unknown}"${didYouMean(unknown, known)}`);
  }
  Deno.mkdirSync(state.path, { recursive: true, mode: 0o700 });
  const signal = shutdownSignal();
  const wanted = names.length > 0 ? names : known;
  const found = securityTraits(
    await runScans({ state, programs: new Programs(signal), clock: Date.now, wanted }),
    Date.now(),
  );
  printJson(found);
  const absent = names.filter((name) => !found[name]);
  for (const name of absent) remark(`${name} is not installed, or scanners.yaml turns it off.`);
  if (signal.aborted || absent.length > 0 || wanted.some((name) => found[name]?.error)) {
    Deno.exitCode = 1;
  }
}
