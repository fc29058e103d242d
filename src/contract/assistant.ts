import { z } from "zod/v4";
import { MIB } from "../lib/bytes.ts";
import { time } from "./fields.ts";
import { eventsOf, route } from "./route.ts";

export const PROVIDERS = ["anthropic", "openai", "ollama", "compatible"] as const;
export const CONTEXT_MODES = ["tools", "prefetch", "auto"] as const;

const question = z.strictObject({
  question: z.string().trim().min(1).max(8000),
  context: z.object({
    envoy: z.string().max(254).nullish().describe("The host that the question is about"),
  }).nullish(),
  history: z.array(z.object({ role: z.enum(["user", "assistant"]), content: z.string() }))
    .max(1000).nullish().describe("Oldest first. The model is given the last 32,000 characters"),
});
export type Question = z.output<typeof question>;

const usage = { tools_used: z.array(z.string()), tokens_used: z.int() };

const answerEvent = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("status"),
    status: z.enum(["thinking", "calling_tools"]),
    tools_called: z.array(z.string()).describe("So far"),
  }),
  z.object({ type: z.literal("delta"), text: z.string() }),
  z.object({ type: z.literal("done"), ...usage }),
  z.object({ type: z.literal("error"), message: z.string() }).describe("In place of done"),
]);
export type AnswerEvent = z.output<typeof answerEvent>;

export const MODEL_CONFIDENCE = ["high", "medium", "low"] as const;

const retractionWarning = z.object({
  resource: z.string(),
  type: z.string(),
  confidence: z.enum(["certain", ...MODEL_CONFIDENCE, "none"])
    .describe("certain: by rule. none: not undone. The others are the model's own word"),
  message: z.string(),
});
export type RetractionWarning = z.output<typeof retractionWarning>;

const retraction = z.object({
  name: z.string(),
  retract_yaml: z.string().describe("A configcrate that undoes it, to review"),
  warnings: z.array(retractionWarning),
  envoys: z.array(z.object({ hostname: z.string(), last_run: time })).describe("Those that ran it"),
});
export type Retraction = z.output<typeof retraction>;

export const assistantApi = {
  ask: route({
    method: "POST",
    path: "/api/v1/ask",
    summary: "Ask the assistant about the fleet, for one answer or a stream of events",
    access: "query.execute",
    body: question,
    response: z.object({ answer: z.string(), ...usage }),
    ifAccepted: eventsOf(answerEvent),
  }),
  assistantStatus: route({
    method: "GET",
    path: "/api/v1/ask/status",
    summary: "Show whether the assistant is on, and which model it asks",
    access: "query.execute",
    response: z.object({
      enabled: z.boolean(),
      provider: z.enum(PROVIDERS),
      model: z.string(),
      context_mode: z.enum(CONTEXT_MODES),
    }),
  }),
  retractConfigcrates: route({
    method: "POST",
    path: "/api/v1/config/retract",
    summary: "Draft configcrates that undo removed ones. Nothing is published",
    access: "config.publish",
    body: z.strictObject({
      configcrates: z.array(z.strictObject({
        name: z.string().regex(/^[^\p{Cc}/\\]{1,200}$/u, "must be a configcrate's name"),
        content: z.string().describe("Its YAML"),
      })).max(100),
    }),
    bodyLimit: 16 * MIB,
    response: z.union([
      z.object({ enabled: z.literal(true), results: z.array(retraction) }),
      z.object({ enabled: z.literal(false), reason: z.string() }),
    ]),
  }),
};

/** The route `ask`, for a client that wants its events. */
export const askForEvents = route({ ...assistantApi.ask, response: assistantApi.ask.ifAccepted });
