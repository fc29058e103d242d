import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { z } from "zod/v4";
import type { Log } from "../../lib/log.ts";
import { onRunningGroups, signalGroup } from "../../lib/process.ts";
import { sleep } from "../../lib/timers.ts";
import type { StateFolder } from "./folder.ts";

const commands = z.array(
  z.object({ pid: z.int().min(2), birth: z.string(), deadline: z.number() }),
);
type Command = z.output<typeof commands>[number];

/**
 * A command outlives an envoy that is killed. The next envoy must not start it a second time
 * beside the first, so each is written down while it runs. This needs Linux's `/proc`.
 */
export class RunningCommands implements Disposable {
  #inherited: Command[];
  readonly #listening: Disposable;

  constructor(state: StateFolder, private readonly log: Log) {
    const file = state.file("commands.json", commands);
    this.#inherited = file.readIfSound() ?? [];
    this.#listening = onRunningGroups((groups) => {
      const ours = [...groups].map(([pid, deadline]) => ({ pid, birth: birthOf(pid), deadline }));
      const all = [...this.#inherited, ...ours].filter(({ birth }) => birth);
      try {
        // Not synced: the power cut that would lose this ends the commands too.
        writeFileSync(`${file.path}.new`, JSON.stringify(all), { mode: 0o600 });
        renameSync(`${file.path}.new`, file.path);
      } catch {
        // A full disk may be the very thing that the command is about to mend.
      }
    });
  }

  /** Waits for the commands that the last envoy left, and ends each at its own timeout. */
  async outwaitInherited(signal: AbortSignal): Promise<void> {
    for (let logged = false; !signal.aborted; await sleep(100, signal)) {
      this.#inherited = this.#inherited.filter(({ pid, birth }) => birthOf(pid) === birth);
      if (this.#inherited.length === 0) return;
      const pids = this.#inherited.map(({ pid }) => pid);
      if (!logged) this.log.warn("waiting for commands that the last envoy left running", { pids });
      logged = true;
      for (const { pid, deadline } of this.#inherited) {
        if (Date.now() > deadline) signalGroup(pid, "SIGKILL");
      }
    }
  }

  [Symbol.dispose](): void {
    this.#listening[Symbol.dispose]();
  }
}

/** The boot and the tick in which a live process began. Its id alone could be another's by now. */
export function birthOf(pid: number): string | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const [condition, ...fields] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const boot = readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
    return condition === "Z" ? undefined : `${boot} ${fields[18]}`;
  } catch {
    return undefined;
  }
}
