import { existsSync } from "node:fs";
import { sleep } from "../lib/timers.ts";
import type { StateFolder } from "./state/folder.ts";

interface Deps {
  state: StateFolder;
  pauseChanged(): void;
  /** Resolves when the run has ended, or a hold has prevented it. */
  runNow(): Promise<void>;
}

const POLL_MS = 500;

/** Acts on what `pause`, `resume` and `once` leave in the state folder, until `signal` aborts. */
export async function heedLocalCommands(
  { state: { runRequest, pause }, pauseChanged, runNow }: Deps,
  signal: AbortSignal,
): Promise<void> {
  let [paused, requested] = ["", false];
  for (; !signal.aborted; await sleep(POLL_MS, signal)) {
    const now = existsSync(pause.path) ? JSON.stringify(pause.readIfSound()) : "";
    if (now !== paused) {
      paused = now;
      pauseChanged();
    }
    if (requested || !existsSync(runRequest.path)) continue;
    requested = true;
    void runNow().then(() => {
      runRequest.remove();
      requested = false;
    });
  }
}
