/** The Liquid in definitions. Facts, such as parameters and output, are never themselves rendered. */
import { z } from "zod/v4";
import { shellCommand } from "../../contract/tasks.ts";
import { describeError, MusterError } from "../../lib/errors.ts";
import { asText } from "../../lib/scalars.ts";
import { clip } from "../../lib/text.ts";
import { isMarked, MARK, type Raw, type ValueMap } from "../../lib/values.ts";
import { hasMarkup } from "../template/markup.ts";
import type { Renderer } from "../template/renderer.ts";

/** A command as a definition has it. One tagged `!raw` is taken as it stands. */
export type Template = string | Raw;

export const commandTemplate: z.ZodType<Template, unknown> = z.unknown().transform(
  (value, context) => {
    const { data, error } = asText(shellCommand).safeParse(value);
    if (data !== undefined) return isMarked(value) && value[MARK] === "raw" ? value : data;
    const { code, message } = error!.issues[0]!;
    context.addIssue({
      code: "custom",
      message: code === "invalid_type" ? "must be text" : message,
    });
    return z.NEVER;
  },
);

export interface Facts {
  params?: ValueMap;
  hostname?: string;
  /** In a workflow: the hostnames of the batch under way, and what its steps have done. */
  batch?: string[];
  steps?: object;
}

export function textOf(template: Template): string {
  return typeof template === "string" ? template : template.text;
}

/** What stands inside a template's braces. */
export function markupIn(template: Template): string {
  return typeof template === "string"
    ? template.match(/\{\{.*?\}\}|\{%.*?%\}/gs)?.join() ?? ""
    : "";
}

/** Whether a template can come out differently for each host. */
export function usesHost(template: Template): boolean {
  return /(?<![.\w])(hostname|steps)\b/.test(markupIn(template));
}

/** Each value becomes one shell word. Throws a 400 if no command comes of it. */
export async function renderCommand(template: Template, facts: Facts): Promise<string> {
  const text = textOf(template);
  if (typeof template !== "string" || !hasMarkup(text)) return text;
  const renderer = await rendererOf(facts);
  try {
    const { data, error } = shellCommand.safeParse(renderer.command(text).value);
    if (data !== undefined) return data;
    throw new Error(`the command ${error!.issues[0]!.message}`);
  } catch (cause) {
    const message = `cannot fill in ${JSON.stringify(clip(text, 100))}: ${describeError(cause)}`;
    throw new MusterError("invalid", message, { cause });
  }
}

/** Renders what a step gives its task. Nothing is quoted here: the task's command does that. */
export async function renderParams(params: ValueMap, facts: Facts): Promise<ValueMap> {
  const renderer = await rendererOf(facts);
  return Object.fromEntries(
    Object.entries(params).map(([key, own]) => [key, renderer.value(own).value]),
  );
}

async function rendererOf({ params = {}, ...facts }: Facts): Promise<Renderer> {
  const [{ Renderer }, { toLiquid }] = await Promise.all([
    import("../template/renderer.ts"),
    import("../template/spelled_drop.ts"),
  ]);
  return new Renderer({}, { ...facts, params: toLiquid(params) });
}
