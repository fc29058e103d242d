import { z } from "zod/v4";
import { secretIn } from "../../contract/secret_path.ts";
import { anyValue, asText, flag, listOf, nonEmptyText, section } from "../../lib/scalars.ts";
import { checkSchema, type Issue } from "../../lib/schema_issues.ts";
import { didYouMean } from "../../lib/suggest.ts";
import { isMap, scalarText, valueAt, type ValueMap } from "../../lib/values.ts";
import { type Resource, resourceId } from "../policy.ts";
import { attributeNames, RESOURCE_TYPES, type ResourceType } from "../resources/mod.ts";
import { hasMarkup } from "../template/markup.ts";
import { atHome, USER_TYPES, userOf } from "../usercrates.ts";
import type { Located } from "./findings.ts";
import { noteSecret } from "./markup_checks.ts";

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
  watch_secret: listOf(nonEmptyText).optional()
    .describe("Paths of secrets. It is notified when one of them rotates."),
  continue_on_error: flag.default(false).describe("A failure here skips nothing else."),
  sensitive: flag.default(false).describe(
    "Report no diff and no output, as is also the case when it uses a secret.",
  ),
};
const common = section(COMMON_KEYS);

/** Reads one item of a configcrate's `resources`, reporting what is wrong with it. */
export function readResource(item: Located, configcrate: string): Resource | undefined {
  const user = userOf(configcrate);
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
  if (type) checkAttributes(item, type, { attributes, user });
  else if (typeName) {
    const suggestion = didYouMean(typeName, RESOURCE_TYPES.keys());
    item.at("type").problem(`unknown resource type "${typeName}"${suggestion}`);
  }

  if (type && user !== undefined && !USER_TYPES.includes(type.name)) {
    item.at("type").problem(`only root can manage ${type.name}, so it belongs in a configcrate`);
  }
  for (const watched of item.at("watch_secret").items()) {
    const path = scalarText(watched.value);
    if (path) noteSecret(watched, secretIn(path) ?? path);
    if (type && !type.reactsToNotify) watched.warn(`a ${type.name} does nothing when notified`);
  }

  const checked = checkSchema(common, own, "a resource");
  if (!checked.ok) item.report(checked.issues);
  // A resource that has a name stays known, so that references to it are not reported as well.
  const head = checked.ok ? checked.value : common.safeParse({ name: own.name, type: "?" }).data;
  if (!head) return undefined;
  const ids = (names: string[]): string[] => [...new Set(names.map((n) => idOf(n, configcrate)))];
  return {
    ...head,
    depends_on: ids(head.depends_on),
    notify: ids(head.notify),
    ...head.watch_secret && { watch_secret: head.watch_secret.map((own) => secretIn(own) ?? own) },
    ...user !== undefined && { user },
    attributes,
  };
}

/** The id that a reference in `configcrate` stands for. */
export function idOf(reference: string, configcrate: string): string {
  return reference.split("[")[0]!.includes("/") ? reference : resourceId(configcrate, reference);
}

/** Also drops the attributes that have no value, or that the type does not know. */
function checkAttributes(
  item: Located,
  type: ResourceType,
  { attributes, user }: { attributes: ValueMap; user: string | undefined },
): void {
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
  const placed = user === undefined ? attributes : atHome(type.name, attributes, "/home");
  const checked = checkSchema(type.attributes, placed, subject);
  if (!checked.ok) item.report(checked.issues.filter((issue) => !awaitsHost(attributes, issue)));
  item.report(type.conflicts?.(attributes) ?? []);
  for (const doubt of type.doubts?.(attributes) ?? []) item.warn(doubt);
}

/** Whether an issue lies in a template or a secret, which can be judged only on a host. */
function awaitsHost(attributes: ValueMap, { path }: Issue): boolean {
  return path.some((_, at) => {
    const value = valueAt(attributes, path.slice(0, at + 1));
    return typeof value === "string" && (hasMarkup(value) || secretIn(value) !== undefined);
  });
}
