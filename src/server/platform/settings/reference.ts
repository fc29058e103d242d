import { z } from "zod/v4";
import { shapeOf } from "../../../lib/schema_issues.ts";
import { settingsSchema } from "./schema.ts";

/** One key of `server.yaml`, as the schema describes it. */
export interface SettingDescription {
  path: string[];
  description: string;
  /** As YAML. `undefined` when the key has no default. */
  usual: string | undefined;
  example: string | undefined;
  required: boolean;
  /** Its section is absent unless it is wanted. */
  inOptional?: boolean;
}

export function describeSettings(
  schema: z.ZodType = settingsSchema,
  path: string[] = [],
): SettingDescription[] {
  const shape = shapeOf(schema);
  // A map with many keys that are alike is described `whole`.
  if (shape && !schema.meta()?.whole) {
    return Object.entries(shape).flatMap(([key, inner]) => describeSettings(inner, [...path, key]))
      .map((own) => schema instanceof z.ZodOptional ? { ...own, inOptional: true } : own);
  }
  const usual = schema instanceof z.ZodPrefault ? schema.def.defaultValue : undefined;
  return [{
    path,
    description: schema.description ?? "",
    usual: usual === undefined ? undefined : asYaml(usual),
    example: z.string().optional().parse(schema.meta()?.example),
    required: !schema.safeParse(undefined).success,
  }];
}

/** A valid `server.yaml` with every key, its meaning and its default. */
export function exampleSettings(): string {
  const lines = [
    "# Every setting of a Muster server, with its default. A key that is commented out has none.",
    "# The server reads server.yaml from its working folder, or the file named by VIGO_CONFIG_FILE.",
    "# Relative paths start at that file's folder.",
  ];
  let previous: string[] = [];
  for (const { path, description, usual, example, required, inOptional } of describeSettings()) {
    const parents = path.slice(0, -1);
    const firstNew = parents.findIndex((key, depth) => key !== previous[depth]);
    if (firstNew === 0) lines.push("");
    for (let depth = firstNew; depth >= 0 && depth < parents.length; depth++) {
      const off = inOptional && depth === parents.length - 1;
      lines.push(`${"  ".repeat(depth)}${off ? "# " : ""}${parents[depth]}:`);
    }
    const indent = "  ".repeat(parents.length);
    const wrap = new RegExp(`\\S.{0,${95 - indent.length}}(?= |$)`, "g");
    lines.push(...(description.match(wrap) ?? []).map((line) => `${indent}# ${line}`));
    const unset = inOptional || usual === undefined && !required;
    lines.push(`${indent}${unset ? "# " : ""}${path.at(-1)}: ${usual ?? example ?? ""}`.trimEnd());
    previous = parents;
  }
  return lines.join("\n") + "\n";
}

function asYaml(value: unknown): string {
  return typeof value === "string" && /^\w[\w./-]*$/.test(value) ? value : JSON.stringify(value);
}
