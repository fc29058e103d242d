import { describeError } from "../../lib/errors.ts";
import { isMap, scalarText } from "../../lib/values.ts";
import { holds } from "../condition/evaluate.ts";
import { namesIn } from "../condition/names.ts";
import type { Parsed } from "../condition/parse.ts";
import { isExpression, parseResourceExpression } from "../instances.ts";
import type { Resource } from "../policy.ts";
import { RESOURCE_TYPES } from "../resources/mod.ts";
import type { Located } from "./findings.ts";
import { checkStrings, type VarUse } from "./markup_checks.ts";

/** Checks a resource's `when` and `for_each`, as far as that can be done without a host. */
export async function checkExpressions(
  { type, when, for_each, attributes }: Resource,
  item: Located,
): Promise<VarUse[]> {
  const uses: VarUse[] = [];
  const parse = (key: string, text: string): Parsed => {
    const parsed = parseResourceExpression(text);
    for (const [root, ...path] of namesIn(parsed.expression)) {
      if (root === "lookups") uses.push({ root, path, place: item.at(key).place });
    }
    return parsed;
  };
  const check = (key: string, work: () => void): void => {
    try {
      work();
    } catch (error) {
      item.at(key).problem(`"${key}": ${describeError(error)}`);
    }
  };
  const own = (RESOURCE_TYPES.get(type)?.conditions ?? []).map((
    key,
  ) => [key, scalarText(attributes[key])]);
  for (const [key, condition] of [["when", when], ...own]) {
    if (condition === undefined) continue;
    check(key!, () => {
      const { expression, roots } = parse(key!, condition);
      if (roots.has("item") && for_each === undefined) throw new Error('item needs a "for_each"');
      if (roots.size === 0) holds(expression, () => undefined);
      else if (expression.kind === "list" || expression.kind === "version") {
        throw new Error(`a ${expression.kind} is not true or false. Compare it with something`);
      }
    });
  }
  if (for_each === undefined) return uses;
  uses.push(...await checkStrings(item.at("for_each")));
  check("for_each", () => {
    let gives = typeof for_each === "string" || Array.isArray(for_each) || isMap(for_each);
    if (isExpression(for_each)) {
      const { expression, roots } = parse("for_each", for_each);
      if (roots.has("item")) throw new Error("it cannot use item, since it makes the items");
      gives = expression.kind === "name" || expression.kind === "list";
    }
    if (!gives) throw new Error("it must be a list, a map, or a name such as vars.sites");
  });
  return uses;
}
