import { z } from "zod/v4";
import { anyValue, asText, flag, listOf, nonEmptyText, section } from "../../lib/scalars.ts";
import { checkSchema, type Issue } from "../../lib/schema_issues.ts";
import { didYouMean } from "../../lib/suggest.ts";
import { isMap, scalarText, valueAt, type ValueMap } from "../../lib/values.ts";
import { type Resource, resourceId } from "../policy.ts";
import { attributeNames, RESOURCE_TYPES, type ResourceType } from "../resources/mod.ts";
import { hasMarkup } from "../template/markup.ts";
import type { Located } from "./findings.ts";

/** The keys that every resource takes, whatever its type. */
export const COMMON_KEYS = {
  name: asText(
    z.string().regex(/^[^\p{Cc}/[\]{}]{1,200}$/u, "must be a short name without / [ ] { }"),
  ).describe("Unique within its configcrate."),
  type: nonEmptyText.describe("One of the types below."),
  depends_on: listOf(nonEmptyText).default([])
    .describe("Resources that must succeed first: `name`, or `crate/name` elsewhere."),
  notify: listOf(nonEmptyText).default([])
    .describe("Resources to notify when this one changes. They run after it."),
  when: nonEmptyText.optional().describe("A condition. Where it is false, nothing is done."),
  for_each: anyValue.optional()
    .describe("A list, a map, or the name of one. Each `item` makes an instance, `name[KEY]`."),
  continue_on_error: flag.default(false).describe("A failure here skips nothing else."),
  sensitive: flag.default(false).describe("Report no diff and no output."),
};
const common = section(COMMON_KEYS);

/** Reads one item of a configcrate's `resources`, reporting what is wrong with it. */
export function readResource(item: Located, configcrate: string): Resource | undefined {
  if (!isMap(item.value)) {
    item.problem("a resource must be a map with a name and a type");
    return undefined;
  }
  const own: ValueMap = {};
  const attributes: ValueMap = {};
  for (const [key, value] of Object.entries(item.value)) {
    (Object.hasOwn(COMMON_KEYS, key) ? own : attributes)[key] = value;
  }

  const typeName = scalarText(own.type);
  const type = RESOURCE_TYPES.get(typeName ?? "");
  if (type) checkAttributes(item, type, attributes);
  else if (typeName) {
    const suggestion = didYouMean(typeName, RESOURCE_TYPES.keys());
    item.at("type").problem(`unknown resource type "${typeName}"${suggestion}`);
  }

  const checked = checkSchema(common, own, "a resource");
  if (!checked.ok) item.report(checked.issues);
  // A resource that has a name stays known, so that references to it are not reported as well.
  const head = checked.ok ? checked.value : common.safeParse({ name: own.name, type: "?" }).data;
  if (!head) return undefined;
  const ids = (names: string[]): string[] => [...new Set(names.map((n) => idOf(n, configcrate)))];
  return { ...head, depends_on: ids(head.depends_on), notify: ids(head.notify), attributes };
}

/** The id that a reference in `configcrate` stands for. */
export function idOf(reference: string, configcrate: string): string {
  return reference.split("[")[0]!.includes("/") ? reference : resourceId(configcrate, reference);
}

/** Also drops the attributes that have no value, or that the type does not know. */
function checkAttributes(item: Located, type: ResourceType, attributes: ValueMap): void {
  const subject = `${/^[aeiou]/.test(type.name) ? "an" : "a"} ${type.name} resource`;
  const known = attributeNames(type);
  for (const [key, value] of Object.entries(attributes)) {
    if (!known.includes(key)) {
      const suggestion = didYouMean(key, [...known, ...Object.keys(COMMON_KEYS)]);
      const message = `unknown key "${key}" in ${subject}${suggestion}`;
      item.report([{ path: [key], part: "key", message }]);
    }
    if (value === null || !known.includes(key)) delete attributes[key];
  }
  const checked = checkSchema(type.attributes, attributes, subject);
  if (!checked.ok) item.report(checked.issues.filter((issue) => !awaitsHost(attributes, issue)));
  item.report(type.conflicts?.(attributes) ?? []);
  for (const doubt of type.doubts?.(attributes) ?? []) item.warn(doubt);
}

/** Whether an issue lies in a template, which can be judged only once a host has rendered it. */
function awaitsHost(attributes: ValueMap, { path }: Issue): boolean {
  return path.some((_, at) => {
    const value = valueAt(attributes, path.slice(0, at + 1));
    return typeof value === "string" && hasMarkup(value);
  });
}
