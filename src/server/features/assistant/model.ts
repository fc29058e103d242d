/** The language model, whichever provider has it. Only this file knows the libraries. */
import { resolve } from "node:path";
import { z } from "zod/v4";
import { describeError, MusterError } from "../../../lib/errors.ts";
import { Masker } from "../../../lib/masker.ts";
import { oneLine } from "../../../lib/text.ts";
import { valueAt } from "../../../lib/values.ts";
import { readAuthority } from "../../platform/authority_file.ts";
import type * as Libraries from "../../platform/libraries/models.ts";
import type { AiSettings } from "../../platform/settings/ai.ts";

export interface ModelTool {
  name: string;
  description: string;
  input: z.ZodObject;
  /** Gives what the model is told, also for a call that is wrong or refused. */
  call(input: unknown): Promise<string>;
}

export interface Prompt {
  instructions: string;
  messages: { role: "user" | "assistant"; content: string }[];
  tools?: ModelTool[];
  /** How many replies the model may give, each after the results of the last one's tools. */
  rounds?: number;
  signal: AbortSignal;
}

export type Part =
  | { type: "text"; text: string }
  | { type: "tool"; name: string }
  /** The end of one reply. */
  | { type: "reply"; tokens: number; ending: "done" | "tools" | "length" };

/** The provider refused the request because it offers tools. */
export class NoTools extends MusterError {}

const USUAL = {
  anthropic: { url: "https://api.anthropic.com", model: "claude-sonnet-4-5" },
  openai: { url: "https://api.openai.com", model: "gpt-4o" },
  ollama: { url: "http://127.0.0.1:11434", model: "llama3.1" },
  compatible: { url: "", model: "" },
};

/** After a 429, a 5xx or no connection. The library waits as `Retry-After` asks. */
const RETRIES = 2;
const ENDINGS: Record<string, "done" | "tools" | "length" | undefined> = {
  "stop": "done",
  "content-filter": "done",
  "tool-calls": "tools",
  "length": "length",
};

export class Model {
  readonly name: string;
  readonly #url: string;
  readonly #client: Deno.HttpClient | undefined;

  constructor(root: string, private readonly settings: AiSettings) {
    const { enabled, provider, model, base_url = USUAL[provider].url, ca_file } = settings;
    this.name = model ?? USUAL[provider].model;
    this.#url = base_url.replace(/^(\w+:\/\/[^/]+)\/*$/, "$1/v1");
    if (enabled && ca_file) {
      const caCerts = [readAuthority(resolve(root, ca_file), "ai.ca_file")];
      this.#client = Deno.createHttpClient({ caCerts });
    }
  }

  /** Throws a 503 that says what went wrong, or the reason of `signal`. */
  async *stream({ tools = [], rounds = 1, signal, ...prompt }: Prompt): AsyncGenerator<Part> {
    const libraries = await import("../../platform/libraries/models.ts");
    const { stream } = libraries.streamText({
      ...prompt,
      model: this.#connect(libraries),
      tools: Object.fromEntries(tools.map(({ name, description, input, call }) => {
        const { $schema: _, ...schema } = z.toJSONSchema(input, { io: "input" });
        const inputSchema = libraries.jsonSchema(schema as Libraries.JSONSchema7);
        return [name, { description, inputSchema, execute: call }];
      })),
      stopWhen: libraries.isStepCount(rounds),
      maxOutputTokens: this.settings.max_tokens,
      maxRetries: RETRIES,
      abortSignal: signal,
      // Both would otherwise be printed, around the server's log.
      onError: () => {},
      onWarning: () => {},
    });
    try {
      for await (const part of stream) {
        if (part.type === "error") throw part.error;
        if (part.type === "text-delta" && part.text) yield { type: "text", text: part.text };
        if (part.type === "tool-call" && !part.invalid) yield { type: "tool", name: part.toolName };
        if (part.type !== "finish-step") continue;
        const { finishReason, rawFinishReason, usage } = part;
        const ending = ENDINGS[finishReason] ?? (rawFinishReason && "done");
        if (!ending) throw new Error("the stream ended before the reply did");
        yield { type: "reply", tokens: usage.totalTokens ?? 0, ending };
      }
    } catch (error) {
      signal.throwIfAborted();
      throw this.#explain(libraries.RetryError.isInstance(error) ? error.lastError : error);
    }
    signal.throwIfAborted();
  }

  #connect(libraries: typeof Libraries): Libraries.LanguageModel {
    const { provider, api_key } = this.settings;
    const options = {
      baseURL: this.#url,
      apiKey: api_key?.trim(),
      // The key goes only where the settings say.
      fetch: (input: string | URL | Request, init?: RequestInit) =>
        fetch(input, { ...init, redirect: "manual", client: this.#client }),
    };
    if (provider === "anthropic") return libraries.createAnthropic(options)(this.name);
    if (provider === "openai") return libraries.createOpenAI(options).chat(this.name);
    const server = { ...options, name: provider, includeUsage: true };
    return libraries.createOpenAICompatible(server)(this.name);
  }

  #explain(error: unknown): MusterError {
    const { provider, api_key = "" } = this.settings;
    const who = `the model provider (${provider} at ${new URL(this.#url).origin})`;
    const status = Number(valueAt(error, ["statusCode"]));
    const message = String(valueAt(error, ["message"]) ?? describeError(error));
    const said = oneLine(new Masker([api_key]).mask(message), 300);
    if (status >= 300) {
      const body = String(valueAt(error, ["responseBody"]));
      const refusesTools = [400, 422, 500, 501].includes(status) && /\btools?\b/i.test(body);
      const hint = refusesTools
        ? "If the model cannot call tools, set ai.context_mode to prefetch."
        : { 401: "Check ai.api_key.", 404: "Check ai.model and ai.base_url." }[status];
      const what = status === 429 ? "is limiting requests" : `answered ${status}`;
      const Kind = refusesTools ? NoTools : MusterError;
      return new Kind("unavailable", `${who} ${what}: ${said}`, { hint });
    }
    return /^(cannot connect|fetch failed|error sending request)/i.test(said)
      ? new MusterError("unavailable", `${who} cannot be reached: ${said}`, {
        hint: "Check that it is running, and ai.base_url.",
      })
      : new MusterError("unavailable", `${who} broke off its answer: ${said}`);
  }
}
