/** Import this dynamically. The build makes it a script of its own, which only a question loads. */
export { createAnthropic } from "@ai-sdk/anthropic";
export { createOpenAI } from "@ai-sdk/openai";
export { createOpenAICompatible } from "@ai-sdk/openai-compatible";
export { APICallError, isStepCount, jsonSchema, RetryError, streamText } from "ai";
export type { JSONSchema7, LanguageModel, ToolSet } from "ai";
