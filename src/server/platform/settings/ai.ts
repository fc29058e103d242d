import type { z } from "zod/v4";
import { CONTEXT_MODES, PROVIDERS } from "../../../contract/assistant.ts";
import {
  choice,
  durationOfAtLeast,
  flag,
  integer,
  nonEmptyText,
  section,
  text,
} from "../../../lib/scalars.ts";
import { serviceUrl } from "./network.ts";

export const aiSettings = section({
  enabled: flag.prefault(false)
    .describe("Answer questions with a language model, which is then sent data about the fleet."),
  provider: choice(PROVIDERS).prefault("ollama")
    .describe("`anthropic`, `openai`, `ollama`, or `compatible` with OpenAI's chat completions."),
  model: nonEmptyText.optional().meta({ example: "llama3.1" }).describe(
    "The model's name at the provider. By default `claude-sonnet-4-5`, `gpt-4o` or `llama3.1`. " +
      "Required for `compatible`.",
  ),
  max_tokens: integer(1).prefault(4096).describe("The most that the model may write in one reply."),
  context_mode: choice(CONTEXT_MODES).prefault("auto").describe(
    "`tools` lets the model look things up. `prefetch` hands it a summary of the fleet. `auto` is " +
      "`tools`, and `prefetch` for a model that refuses them.",
  ),
  api_key: text.optional().meta({ example: "secret:server/ai" })
    .describe("Required for `anthropic` and `openai`."),
  base_url: serviceUrl.optional().meta({ example: "http://127.0.0.1:11434" }).describe(
    "In place of the provider's usual address. One with no path gets `/v1`. Required for " +
      "`compatible`.",
  ),
  ca_file: nonEmptyText.optional().meta({ example: "tls/model-ca.pem" })
    .describe("An authority to trust for it, beside the public ones."),
  timeout: durationOfAtLeast("100ms").prefault("4m")
    .describe("For a whole answer, or a whole retraction."),
}).superRefine((ai, context) => {
  const required = ({
    anthropic: ["api_key"],
    openai: ["api_key"],
    ollama: [],
    compatible: ["base_url", "model"],
  } as const)[ai.provider];
  for (const key of ai.enabled ? required : []) {
    if (!ai[key]) context.addIssue({ code: "custom", path: [key], message: "is required" });
  }
});

export type AiSettings = z.output<typeof aiSettings>;
