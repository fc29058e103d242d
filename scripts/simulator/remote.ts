import { type ChildProcessByStdio, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { fileURLToPath } from "node:url";
import type { orders } from "./worker.ts";

type Orders = typeof orders;

/** Gives orders, one at a time, to the fleet of `worker.ts`. */
export class RemoteFleet implements AsyncDisposable {
  readonly #child: ChildProcessByStdio<Writable, Readable, null>;
  readonly #answers: AsyncIterator<string>;

  constructor() {
    const script = fileURLToPath(import.meta.resolve("./worker.ts"));
    const flags = "--v8-flags=--max-old-space-size=8192,--min-semi-space-size=64";
    this.#child = spawn(Deno.execPath(), ["run", "-A", "--quiet", flags, script], {
      stdio: ["pipe", "pipe", "inherit"],
    });
    this.#answers = createInterface(this.#child.stdout)[Symbol.asyncIterator]();
  }

  get pid(): number {
    return this.#child.pid!;
  }

  async ask<Name extends keyof Orders>(
    order: Name,
    ...given: Parameters<Orders[Name]>
  ): Promise<Awaited<ReturnType<Orders[Name]>>> {
    this.#child.stdin.write(`${JSON.stringify({ order, argument: given[0] })}\n`);
    const { done, value } = await this.#answers.next();
    if (done) throw new Error("the simulator has ended");
    return JSON.parse(value).answer;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.#child.kill("SIGKILL")) await once(this.#child, "exit");
  }
}
