import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { SECOND } from "../../lib/duration.ts";
import { describeError } from "../../lib/errors.ts";
import { thisExecutable } from "../../lib/executable.ts";
import { clip } from "../../lib/text.ts";
import { settlesWithin } from "../../lib/timers.ts";
import { FailureWithOutput, type Host } from "../resources/provider.ts";
import { Programs } from "../resources/system/programs.ts";
import {
  type Call,
  frame,
  type FromWorker,
  messagesIn,
  type Order,
  type Report,
} from "./protocol.ts";

const GRACE_MS = 5 * SECOND;

/** A worker that runs as one user. It takes one order at a time. */
export class WorkerProcess implements AsyncDisposable {
  alive = true;
  readonly #input: WritableStreamDefaultWriter<Uint8Array>;
  readonly #messages: AsyncGenerator<FromWorker>;
  readonly #lastWords: Promise<string>;
  #chunks: Iterator<Uint8Array> | undefined;

  private constructor(readonly user: string, private readonly child: Deno.ChildProcess) {
    this.#input = child.stdin.getWriter();
    this.#messages = messagesIn(child.stdout);
    this.#lastWords = new Response(child.stderr).text();
    void child.status.then(() => this.alive = false);
  }

  static async start(user: string, signal: AbortSignal): Promise<WorkerProcess> {
    const programs = new Programs(signal);
    const groups = programs.has("setpriv") && (await programs.rows(["id", "-G", "--", user]))[0];
    const [program, ...args] = [
      ...groups ? ["setpriv", "--groups", groups.join(), "--"] : [],
      ...ownCommand(),
      "as-user",
      user,
    ];
    // Naming a uid, even our own, drops root's other groups.
    const options = { args, uid: 0, stdin: "piped", stdout: "piped", stderr: "piped" } as const;
    return new WorkerProcess(user, new Deno.Command(program!, options).spawn());
  }

  /** The user can stop the process, so it is ended when `host.signal` aborts or time is up. */
  async carryOut(order: Order, host: Host, limitMs: number): Promise<Report> {
    const signal = AbortSignal.any([host.signal, AbortSignal.timeout(limitMs)]);
    const end = async (): Promise<void> => {
      this.#signal("SIGTERM");
      if (!await settlesWithin(this.child.status, GRACE_MS)) this.#signal("SIGKILL");
    };
    signal.addEventListener("abort", end);
    try {
      for (let outgoing = frame(order);;) {
        await this.#input.write(outgoing).catch(() => {/* Reading finds that it has ended. */});
        const { done, value: message } = await this.#messages.next();
        if (done) {
          const why = clip((await this.#lastWords).trim(), 500) || "it was stopped";
          throw new Error(`the process that works as ${this.user} ended: ${why}`);
        }
        if ("error" in message) throw new FailureWithOutput(message.error, message.output);
        if (!("call" in message)) return message;
        outgoing = await Promise.try(() => this.#answer(message, host)).then(
          (value) => frame({ value }),
          (error) => frame({ error: describeError(error) }),
        );
      }
    } finally {
      signal.removeEventListener("abort", end);
    }
  }

  /** Waits until it has gone, since a user who has a process cannot be removed or renumbered. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.#input.close().catch(() => {});
    if (!await settlesWithin(this.child.status, GRACE_MS)) this.#signal("SIGKILL");
    await Promise.all([this.child.status, this.#messages.return(undefined)]);
  }

  #answer({ call, argument }: Call, host: Host): unknown {
    switch (call) {
      case "template":
        return host.template(argument);
      case "source": {
        const { size, sha256, chunks } = host.source(argument);
        this.#chunks?.return?.();
        this.#chunks = chunks()[Symbol.iterator]();
        return { size, sha256 };
      }
      case "chunk":
        return this.#chunks?.next().value;
      case "holds":
        return host.around.holds(argument);
      case "managedByOthers":
        return host.around.managedByOthers();
    }
  }

  #signal(signal: Deno.Signal): void {
    this.alive = false;
    try {
      this.child.kill(signal);
    } catch {
      // It has ended already.
    }
  }
}

/** The command line that starts the envoy's commands. */
export function ownCommand(): string[] {
  const { path, name } = thisExecutable();
  if (!path) {
    return [Deno.execPath(), "run", "-A", fileURLToPath(import.meta.resolve("../main.ts"))];
  }
  const wholeProgram = basename(path) !== "muster-envoy" &&
    (name === "muster-envoy" || Deno.args[0] === "envoy");
  return wholeProgram ? [path, "envoy"] : [path];
}
