/** Trait checks: conditions on what a host reports, which frameworks name as evidence. */
import type { Traits } from "../../contract/traits.ts";
import { describeError } from "../../lib/errors.ts";
import { nonEmptyText, section } from "../../lib/scalars.ts";
import { clip } from "../../lib/text.ts";
import { type Value, valueAt } from "../../lib/values.ts";
import { holds, type Lookup } from "../condition/evaluate.ts";
import { namesIn } from "../condition/names.ts";
import { type Expression, parseExpression } from "../condition/parse.ts";
import type { Located } from "../tree/findings.ts";

export interface Check {
  name: string;
  title: string;
  /** `passes`, as it was written. */
  condition: string;
  passes: Expression;
  /** Where this is false, the check is no evidence either way. */
  when: Expression | undefined;
  /** The groups of traits that it reads. */
  groups: string[];
}

/** What one piece of evidence shows on one host. */
export interface Outcome {
  result: "passed" | "failed" | "unknown";
  detail: string;
}

const checkKeys = section({
  title: nonEmptyText,
  passes: nonEmptyText,
  when: nonEmptyText.optional(),
});

export function readCheck(name: string, written: Located): Check | undefined {
  const keys = written.check(checkKeys, "a check");
  if (!keys) return undefined;
  const [passes, when] = (["passes", "when"] as const).map((key) => {
    try {
      const expression = keys[key] && parseExpression(keys[key], ["traits"]).expression;
      if (!expression) return undefined;
      const names = namesIn(expression);
      if (names.length > 0 && names.every((path) => path.length > 1)) return expression;
      throw new Error("a check must name the traits that it reads, such as traits.os.family");
    } catch (error) {
      written.at(key).problem(describeError(error));
    }
  });
  if (!passes) return undefined;
  const names = [passes, ...when ? [when] : []].flatMap(namesIn);
  const groups = [...new Set(names.map((path) => path[1]!))];
  return { name, title: keys.title, condition: keys.passes, passes, when, groups };
}

/** Gives `undefined` for a host to which the check does not apply. */
export function runCheck({ passes, when }: Check, traits: Traits): Outcome | undefined {
  const lookup: Lookup = (path) => (valueAt({ traits }, path) ?? undefined) as Value | undefined;
  const names = namesIn(passes);
  try {
    if (when && !holds(when, lookup)) return undefined;
    // A collector that fails leaves its last values in place, and those prove nothing now.
    for (const path of names) {
      for (let depth = 2; depth < path.length; depth++) {
        const error = lookup([...path.slice(0, depth), "error"]);
        if (typeof error === "string") {
          return { result: "unknown", detail: `${path.slice(1, depth).join(".")}: ${error}` };
        }
      }
    }
    const result = holds(passes, lookup) ? "passed" : "failed";
    const seen = names.map((path) =>
      `${path.slice(1).join(".")} is ${clip(JSON.stringify(lookup(path)) ?? "absent", 100)}`
    );
    return { result, detail: [...new Set(seen)].join(", ") };
  } catch (error) {
    const missing = [...when ? namesIn(when) : [], ...names].find((own) =>
      lookup(own) === undefined
    );
    const detail = missing ? `${missing.slice(1).join(".")} is not reported` : describeError(error);
    return { result: "unknown", detail };
  }
}
