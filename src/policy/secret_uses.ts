/** Which secrets a policy's resources can reach. It is judged from their text, on the server. */
import { secretIn } from "../contract/secret_path.ts";
import { isMap, mergeValues, scalarText, stringsIn, type ValueMap } from "../lib/values.ts";
import { namesIn } from "./condition/names.ts";
import { isExpression, parseResourceExpression } from "./instances.ts";
import type { Policy, Resource } from "./policy.ts";
import { RESOURCE_TYPES } from "./resources/mod.ts";
import { inspectTemplate } from "./template/inspect.ts";
import { hasMarkup } from "./template/markup.ts";

/** A name as far as it is written out: `vars.a[item.b]` is `["vars", "a"]`, and all under that. */
type Mention = readonly string[];

/** Looks through the policies of one tree, and reads each template in it once. */
export class SecretUses {
  readonly #mentions = new Map<string, Mention[]>();

  /** The policy with its `secrets` listed, and with each resource that uses one made sensitive. */
  mark(policy: Policy): Policy {
    const used = new Set<string>();
    const configcrates = policy.configcrates.map((configcrate) => {
      const vars = mergeValues(configcrate.vars, policy.vars);
      const resources = configcrate.resources.map((resource) => {
        const own = this.#usedBy(resource, { vars, templates: policy.templates });
        for (const path of own) used.add(path);
        return own.size > 0 ? { ...resource, sensitive: true } : resource;
      });
      return { ...configcrate, resources };
    });
    if (used.size === 0) return policy;
    const requires = [...new Set([...policy.requires, "secrets"])].sort();
    return { ...policy, requires, configcrates, secrets: [...used].sort() };
  }

  #usedBy(
    { type, attributes, when, for_each }: Resource,
    { vars, templates }: { vars: ValueMap; templates: Policy["templates"] },
  ): Set<string> {
    const found = new Set<string>();
    const followed = new Set<string>();
    const follow = (mention: Mention): void => {
      if (followed.size === followed.add(JSON.stringify(mention)).size) return;
      search(reachedBy(mention, vars));
    };
    const search = (value: unknown): void => {
      for (const [text] of stringsIn(value)) {
        const path = secretIn(text);
        if (path === undefined) this.#mentionsIn(text).forEach(follow);
        else found.add(path);
      }
    };

    const { assets = {}, conditions = [] } = RESOURCE_TYPES.get(type)!;
    search(attributes);
    for (const [key, folder] of Object.entries(assets)) {
      const text = folder === "templates" ? templates[scalarText(attributes[key]) ?? ""] : "";
      this.#mentionsIn(text ?? "").forEach(follow);
    }
    if (!isExpression(for_each)) search(for_each);
    const expressions = conditions.map((key) => scalarText(attributes[key]));
    for (const text of [when, isExpression(for_each) ? for_each : undefined, ...expressions]) {
      if (text !== undefined) namesIn(parseResourceExpression(text).expression).forEach(follow);
    }
    return found;
  }

  #mentionsIn(text: string): Mention[] {
    if (!hasMarkup(text)) return [];
    let mentions = this.#mentions.get(text);
    mentions ??= inspectTemplate(text, { command: false }).mentions;
    this.#mentions.set(text, mentions);
    return mentions;
  }
}

/** The part of the vars that a mention may give. */
function reachedBy([root = "vars", ...keys]: Mention, vars: ValueMap): unknown {
  let value: unknown = root === "vars" ? vars : undefined;
  for (const key of keys) {
    if (!isMap(value) && !Array.isArray(value)) break;
    if (Object.hasOwn(value, key)) value = Reflect.get(value, key);
    else if (/^(first|last|-\d+)$/.test(key)) break;
    else return undefined;
  }
  return value;
}
