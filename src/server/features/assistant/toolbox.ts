import type { Client } from "../../../client/client.ts";
import { api } from "../../../contract/api.ts";
import { roleMeets } from "../../../contract/permissions.ts";
import type { Route } from "../../../contract/route.ts";
import { describeError, MusterError } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import type { Masker } from "../../../lib/masker.ts";
import { checkSchema } from "../../../lib/schema_issues.ts";
import { SerialQueue } from "../../../lib/serial_queue.ts";
import type { Arrival, Handler } from "../../platform/http/handler.ts";
import { localClient } from "../../platform/http/local_client.ts";
import { boundedJson } from "./bounded.ts";
import type { ModelTool } from "./model.ts";
import { type Tool, TOOLS } from "./tools.ts";

const MOST_CALLS = 20;
const RESULT_CHARACTERS = 12_000;

interface Deps {
  handlers: readonly Handler[];
  arrival: Arrival;
  masker: Masker;
  log: Log;
  signal: AbortSignal;
}

/** The tools of one question. They act as its caller, and can reach no route but their own. */
export class Toolbox {
  /** Those that the caller's role allows. Their routes check that again at each call. */
  readonly allowed: Tool[];
  readonly #api: Client;
  readonly #used = new Set<string>();
  /** A model may ask for many at once, and each may read the whole fleet. */
  readonly #queue = new SerialQueue();
  #calls = 0;

  constructor(private readonly deps: Deps) {
    const { role } = deps.arrival.caller;
    const theirs = new Set<Route>(TOOLS.flatMap(({ routes }) => routes.map((name) => api[name])));
    const handlers = new Map(
      deps.handlers.filter(({ route }) => theirs.has(route)).map((own) => [own.route, own]),
    );
    const may = (route: Route): boolean =>
      handlers.has(route) && typeof route.access === "string" &&
      (route.access === "public" || Boolean(role && roleMeets(role, route.access)));
    this.allowed = TOOLS.filter(({ routes }) => routes.every((name) => may(api[name])));
    this.#api = localClient(handlers, deps.arrival);
  }

  get used(): string[] {
    return [...this.#used];
  }

  get forModel(): ModelTool[] {
    return this.allowed.map((tool) => ({ ...tool, call: (input) => this.call(tool, input) }));
  }

  /** Gives JSON of a bounded size, in which no known secret stands. A refusal is JSON too. */
  async call(tool: Tool, input: unknown, limit = RESULT_CHARACTERS): Promise<string> {
    const { masker, log, signal } = this.deps;
    const result = await this.#queue.run(() => this.#read(tool, input)).catch((error) => {
      if (error instanceof MusterError) return { error: describeError(error) };
      if (!signal.aborted) log.error("a tool of the assistant failed", { tool: tool.name, error });
      return { error: "the tool failed" };
    });
    return masker.mask(boundedJson(result, limit));
  }

  #read(tool: Tool, input: unknown): Promise<unknown> {
    this.deps.signal.throwIfAborted();
    if (++this.#calls > MOST_CALLS) {
      throw new MusterError("overloaded", "no more calls are allowed. Answer with what you have");
    }
    const checked = checkSchema(tool.input, input ?? {}, "the input");
    if (!checked.ok) {
      throw new MusterError("invalid", checked.issues.map(({ message }) => message).join("; "));
    }
    this.#used.add(tool.name);
    return tool.read(this.#api, checked.value as never);
  }
}
