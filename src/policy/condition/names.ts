import { scalarText } from "../../lib/values.ts";
import type { Expression } from "./parse.ts";

/** Each name in an expression, as far as it is written out: `vars.a[item.b]` has `vars.a`. */
export function namesIn(expression: Expression): string[][] {
  switch (expression.kind) {
    case "literal":
      return [];
    case "name": {
      const keys = expression.keys.map((key) => key.kind === "literal" && scalarText(key.value));
      const open = keys.findIndex((key) => typeof key !== "string");
      const written = keys.slice(0, open < 0 ? undefined : open).map(String);
      return [[expression.root, ...written], ...expression.keys.flatMap(namesIn)];
    }
    case "list":
      return expression.items.flatMap(namesIn);
    case "defined":
      return namesIn(expression.name);
    case "not":
    case "version":
      return namesIn(expression.operand);
    default:
      return [expression.left, expression.right].flatMap(namesIn);
  }
}
