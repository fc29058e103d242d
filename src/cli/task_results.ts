import { createHash } from "node:crypto";
import type { TargetStatus, TaskTarget } from "../contract/tasks.ts";
import { type Colour, paint, print } from "../lib/terminal.ts";
import { compareText, listSome } from "../lib/text.ts";

/** More hosts than this that all succeeded in the same way are counted, and not named. */
const MOST_NAMED = 50;

export function colourOf(status: TargetStatus | string): Colour {
  if (status === "complete") return "green";
  const neutral = ["pending", "dispatched", "running", "aborting", "skipped", "cancelled"];
  return neutral.includes(status) ? "yellow" : "red";
}

/** Prints hosts' results, and each distinct output only once. */
export class ResultPrinter {
  readonly #waiting = new Map<string, { sample: TaskTarget; hostnames: string[] }>();
  /** The first host to have shown each result. */
  readonly #shownBy = new Map<string, string>();
  /** The result last given for each host, since a stream that is opened again repeats them. */
  readonly #known = new Map<string, string>();

  add(target: TaskTarget): void {
    const { id, hostname, status, reason, exitCode, stdout, stderr } = target;
    const result = JSON.stringify([status, reason, exitCode, stdout, stderr]);
    const key = result.length < 100 ? result : createHash("sha256").update(result).digest("hex");
    if (this.#known.get(id) === key) return;
    this.#known.set(id, key);
    if (!this.#waiting.get(key)?.hostnames.push(hostname)) {
      this.#waiting.set(key, { sample: target, hostnames: [hostname] });
    }
  }

  /** Prints what has been added since the last time. */
  flush(): void {
    for (const [key, { sample, hostnames }] of this.#waiting) {
      const { status, exitCode, stdout, stderr } = sample;
      const earlier = (stdout || stderr) && this.#shownBy.get(key);
      const details = [
        exitCode ? `exit ${exitCode}` : "",
        sample.reason,
        earlier ? `same output as ${earlier}` : "",
      ].filter(Boolean).join(", ");
      const names = listSome(
        hostnames.sort(compareText),
        status === "complete" ? MOST_NAMED : Infinity,
      );
      print(
        paint("bold", names),
        ": ",
        paint(colourOf(status), status),
        details && ` (${details})`,
      );
      if (earlier) continue;
      this.#shownBy.set(key, hostnames[0]!);
      if (stdout) print(indented(stdout, "  "));
      if (stderr) print(paint("yellow", indented(stderr, "! ")));
    }
    this.#waiting.clear();
  }
}

/** No line of a host's output starts where our own do, so none can pass for another's result. */
function indented(text: string, margin: string): string {
  return text.replace(/\r?\n$/, "").split(/\r?\n/).map((line) => margin + line).join("\n");
}
