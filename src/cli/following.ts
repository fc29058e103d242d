/** Staying with a run on the server: through its restarts, and until Ctrl-C. */
import process from "node:process";
import { MINUTE, SECOND } from "../lib/duration.ts";
import { MusterError, STATUS } from "../lib/errors.ts";
import { clearProgress, showProgress as showLine } from "../lib/progress_line.ts";
import { paint, remark } from "../lib/terminal.ts";
import { sleep } from "../lib/timers.ts";

const PATIENCE_MS = 2 * MINUTE;

/** The events of a stream up to its `end`. One that breaks is opened again, and so starts over. */
export async function* untilEnd<T extends { type: string }>(
  open: () => Promise<AsyncIterable<T>>,
): AsyncGenerator<T> {
  for (let lostAt: number | undefined;; await sleep(SECOND / 2)) {
    try {
      for await (const event of await open()) {
        lostAt = undefined;
        yield event;
        if (event.type === "end") return;
      }
    } catch (error) {
      // A proxy answers for a server that is away with any of 502, 503 and 504.
      if (error instanceof MusterError && error.status <= STATUS.internal) throw error;
      if (lostAt !== undefined && performance.now() - lostAt > PATIENCE_MS) throw error;
    }
    if (lostAt === undefined) remark(paint("yellow", "Lost the server."), " Waiting for it.");
    lostAt ??= performance.now();
  }
}

interface Offer {
  question: string;
  stop(): Promise<unknown>;
  /** How to come back to a run that is left going. */
  parting: string;
}

let asking: Promise<void> | undefined;

/** Resolves when nothing is being asked, so that output does not run through a question. */
export async function notAsking(): Promise<void> {
  await asking;
}

/** Until disposed, Ctrl-C offers to stop the run. With nobody to ask, it leaves the run going. */
export function offerOnInterrupt({ question, stop, parting }: Offer): Disposable {
  const ask = async (): Promise<void> => {
    clearProgress();
    const agreed = Deno.stdin.isTerminal() && Deno.stderr.isTerminal() &&
      await (await import("@clack/prompts")).confirm(
        { message: question, initialValue: false, output: process.stderr },
      );
    if (agreed === true) return void await stop();
    remark(parting);
    Deno.exit(1);
  };
  const listener = (): void => {
    asking ??= ask().catch((error) => remark(paint("red", "error: "), error.message))
      .finally(() => asking = undefined);
  };
  Deno.addSignalListener("SIGINT", listener);
  return { [Symbol.dispose]: () => Deno.removeSignalListener("SIGINT", listener) };
}

/** {@link showLine}, except while something is being asked. */
export function showProgress(text: string): void {
  if (!asking) showLine(text);
}
