/** What `when` and `for_each` make of a resource on one host. */
import { describeError } from "../lib/errors.ts";
import { isMap, scalarText, type Value, valueAt } from "../lib/values.ts";
import { evaluate, holds } from "./condition/evaluate.ts";
import { type Parsed, parseExpression } from "./condition/parse.ts";
import type { Resource } from "./policy.ts";
import { type CrateScope, naming } from "./render.ts";
import { hasMarkup } from "./template/markup.ts";
import type { Rendered } from "./template/renderer.ts";

const ROOTS = ["vars", "traits", "lookups", "hostname", "item"];
const MOST_INSTANCES = 10_000;

/** The summary of a resource that its condition keeps idle. */
export const WHEN_IS_FALSE = '"when" is false';
/** That of one whose `for_each` is empty. */
const NO_ITEMS = '"for_each" has no items';

/** Whether a result is of a resource that did not apply, and so shows nothing about the host. */
export function wasIdle({ summary }: { summary?: string }): boolean {
  return summary === WHEN_IS_FALSE || summary === NO_ITEMS;
}

/** A resource itself, or one item of its `for_each`. */
export interface Instance {
  /** `site`, or `site[shop]`. */
  name: string;
  scope: CrateScope;
  /** Why it has nothing to do on this host. */
  idle?: string;
  /** Why that could not be told. */
  fault?: string;
}

/** Parses a `when`, or a `for_each` that {@link isExpression}. Throws what is wrong with it. */
export function parseResourceExpression(text: string): Parsed {
  return parseExpression(text, ROOTS);
}

/** Whether a `for_each` is an expression, and not a list, a map or Liquid that gives one. */
export function isExpression(forEach: unknown): forEach is string {
  return typeof forEach === "string" && !hasMarkup(forEach);
}

/** Gives at least one instance, so that the resource keeps its place in a run and its report. */
export async function instancesOf(resource: Resource, scope: CrateScope): Promise<Instance[]> {
  const { name, when, for_each } = resource;
  if (when === undefined && for_each === undefined) return [{ name, scope }];
  try {
    const condition = when === undefined ? undefined : parseResourceExpression(when);
    // A condition that needs no item comes first, so that it can guard the list itself.
    const perItem = for_each !== undefined && condition?.roots.has("item");
    const whole = await judged({ name, scope }, perItem ? undefined : condition);
    if (for_each === undefined || whole.idle || whole.fault) return [whole];

    const instances: Instance[] = [];
    const { value: items, hadEmpty } = await itemsOf(for_each, scope);
    for (const [key, value] of items) {
      const instance = { name: `${name}[${key}]`, scope: scope.withItem({ value, hadEmpty }) };
      instances.push(await judged(instance, perItem ? condition : undefined));
    }
    return instances.length > 0 ? instances : [{ name, scope, idle: NO_ITEMS }];
  } catch (error) {
    return [{ name, scope, fault: describeError(error) }];
  }
}

async function judged(instance: Instance, condition: Parsed | undefined): Promise<Instance> {
  if (!condition) return instance;
  const renderer = await instance.scope.renderer();
  try {
    const applies = holds(condition.expression, (path) => renderer.lookup(path));
    return applies ? instance : { ...instance, idle: WHEN_IS_FALSE };
  } catch (error) {
    return { ...instance, fault: `"when": ${describeError(error)}` };
  }
}

async function itemsOf(forEach: Value, scope: CrateScope): Promise<Rendered<Map<string, Value>>> {
  const renderer = await scope.renderer();
  return naming('"for_each"', () => {
    const { value, hadEmpty } = isExpression(forEach)
      ? renderer.tracked(() =>
        evaluate(parseResourceExpression(forEach).expression, (path) => renderer.lookup(path))
      )
      : renderer.value(forEach);
    return { value: byKey(value, scope), hadEmpty };
  });
}

function byKey(collection: Value, scope: CrateScope): Map<string, Value> {
  let entries: [string, Value][];
  if (Array.isArray(collection)) {
    entries = collection.map((item, index) => {
      const key = scalarText(valueAt(item, ["name"]) ?? valueAt(item, ["hostname"]) ?? item);
      return [key === undefined || scope.holdsSecret(key) ? String(index) : key, item];
    });
  } else if (isMap(collection)) {
    entries = Object.entries(collection).map(([key, value]) => [key, { key, value }]);
  } else throw new Error("it must give a list or a map");
  if (entries.length > MOST_INSTANCES) {
    throw new Error(`it may give at most ${MOST_INSTANCES.toLocaleString("en-US")} items`);
  }
  const items = new Map<string, Value>();
  for (const [key, item] of entries) {
    if (items.has(key)) throw new Error(`two items are called "${key}". Give each its own name`);
    items.set(key, item);
  }
  return items;
}
