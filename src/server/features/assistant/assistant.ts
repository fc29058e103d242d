import type { AnswerEvent, Question } from "../../../contract/assistant.ts";
import type { Clock } from "../../../lib/clock.ts";
import { formatDuration } from "../../../lib/duration.ts";
import { MusterError } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import { oneLine } from "../../../lib/text.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Arrival, Handler } from "../../platform/http/handler.ts";
import type { AiSettings } from "../../platform/settings/ai.ts";
import type { Registry } from "../envoys/mod.ts";
import type { SecretSupply } from "../secrets/mod.ts";
import { type Model, NoTools, type Prompt } from "./model.ts";
import { conversation, instructions, prefetch } from "./prompt.ts";
import { Toolbox } from "./toolbox.ts";

export interface AssistantDeps {
  db: Database;
  envoys: Registry;
  supply: SecretSupply;
  model: Model;
  ai: AiSettings;
  handlers(): readonly Handler[];
  clock: Clock;
  log: Log;
}

export const MOST_ROUNDS = 8;
const MOST_AT_ONCE = 8;
const MOST_NAMED_HOSTS = 3;

const UNFINISHED = {
  done: "",
  tools: `(Stopped after ${MOST_ROUNDS} rounds of looking things up. Ask something narrower.)`,
  length: "(Cut short by ai.max_tokens.)",
};

/** Answers questions. */
export class Assistant {
  #answering = 0;
  /** Learned in `auto` mode, and forgotten at a restart. */
  #lacksTools = false;

  constructor(private readonly deps: AssistantDeps) {}

  /** Throws for what can be refused with a status, before any event. */
  admit({ context }: Question): void {
    if (!this.deps.ai.enabled) {
      throw new MusterError("unavailable", "the assistant is turned off", {
        hint: "Set ai.enabled and ai.provider in server.yaml, and restart the server.",
      });
    }
    if (context?.envoy) this.deps.envoys.require(context.envoy);
    if (this.#answering < MOST_AT_ONCE) return;
    throw new MusterError("overloaded", `the assistant answers ${MOST_AT_ONCE} questions at once`, {
      fields: { retry_after: 10 },
    });
  }

  /** Ends with `done`, or throws. Aborting `left` ends the request to the provider too. */
  async *answer(asked: Question, arrival: Arrival, left: AbortSignal): AsyncGenerator<AnswerEvent> {
    const { db, supply, model, ai, handlers, log } = this.deps;
    this.#answering++;
    using _counted = { [Symbol.dispose]: () => this.#answering-- };
    using limit = timeLimit(ai, left);
    const [{ signal }, masker] = [limit, await supply.masker()];
    const toolbox = new Toolbox({ handlers: handlers(), arrival, masker, log, signal });
    const question = {
      ...asked,
      question: masker.mask(asked.question),
      history: asked.history?.map(({ role, content }) => ({ role, content: masker.mask(content) })),
    };
    const tally = { tokens_used: 0, answered: false };
    try {
      yield* this.#inSomeMode(question, { toolbox, tally, signal });
      tally.answered = true;
    } finally {
      // Also when it failed, since data may have left for the provider by then.
      const payload = { provider: ai.provider, model: model.name, tools: toolbox.used, ...tally };
      const summary = oneLine(question.question, 200);
      db.write((tx) => tx.audit(arrival.caller, "assistant.ask", summary, payload));
    }
    yield { type: "done", tools_used: toolbox.used, tokens_used: tally.tokens_used };
  }

  async *#inSomeMode(asked: Question, work: Work): AsyncGenerator<AnswerEvent> {
    const { envoys, ai: { context_mode: mode }, clock, log } = this.deps;
    const { question, context, history } = asked;
    const envoy = context?.envoy ? envoys.require(context.envoy).hostname : undefined;
    const prompt = { instructions: instructions({ now: clock(), envoy }), signal: work.signal };
    yield { type: "status", status: "thinking", tools_called: [] };
    if (mode === "tools" || (mode === "auto" && !this.#lacksTools)) {
      try {
        const [messages, tools] = [conversation(history, question), work.toolbox.forModel];
        return yield* this.#relay({ ...prompt, messages, tools, rounds: MOST_ROUNDS }, work);
      } catch (error) {
        // Later in an answer, such a refusal is about something else.
        if (mode === "tools" || !(error instanceof NoTools) || work.toolbox.used.length > 0) {
          throw error;
        }
        log.info("the model refuses tools, so it is given a summary of the fleet", { error });
        this.#lacksTools = true;
      }
    }
    const named = (question.toLowerCase().match(/[\w-]+(\.[\w-]+)*/g) ?? [])
      .filter((word) => envoys.holderOf(word));
    const hostnames = [...new Set([envoy ?? [], named].flat())].slice(0, MOST_NAMED_HOSTS);
    const data = await prefetch(work.toolbox, hostnames);
    yield { type: "status", status: "thinking", tools_called: work.toolbox.used };
    const messages = conversation(history, `${data}\n\nThe question:\n\n${question}`);
    yield* this.#relay({ ...prompt, messages }, work);
  }

  async *#relay(prompt: Prompt, { tally }: Work): AsyncGenerator<AnswerEvent> {
    const called = new Set<string>();
    let [wrote, gap, note] = [false, "", ""];
    for await (const part of this.deps.model.stream(prompt)) {
      if (part.type === "text") {
        yield { type: "delta", text: gap + part.text };
        [wrote, gap] = [true, ""];
      } else if (part.type === "tool") {
        yield { type: "status", status: "calling_tools", tools_called: [...called.add(part.name)] };
      } else {
        tally.tokens_used += part.tokens;
        [gap, note] = [wrote ? "\n\n" : "", UNFINISHED[part.ending]];
      }
    }
    if (note) yield { type: "delta", text: gap + note };
    else if (!wrote) throw new MusterError("unavailable", "the model gave an empty answer");
  }
}

interface Work {
  toolbox: Toolbox;
  tally: { tokens_used: number };
  signal: AbortSignal;
}

/** A signal that aborts with a reason to show: after `ai.timeout`, when `left` does, or at the end. */
export function timeLimit(
  { timeout }: AiSettings,
  left: AbortSignal,
): Disposable & { signal: AbortSignal } {
  const limit = new AbortController();
  const stop = (message: string) => (): void =>
    limit.abort(new MusterError("unavailable", message));
  const cancel = stop("the request was cancelled");
  const late = stop(`the model did not finish within ${formatDuration(timeout)} (ai.timeout)`);
  const timer = setTimeout(late, timeout);
  left.addEventListener("abort", cancel);
  if (left.aborted) cancel();
  return {
    signal: limit.signal,
    [Symbol.dispose](): void {
      clearTimeout(timer);
      left.removeEventListener("abort", cancel);
      cancel();
    },
  };
}
