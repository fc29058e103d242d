/** Writes YAML that `parseYaml` reads back as the same value, with every spelling kept. */
import { isMap, isMarked, MARK, type Value } from "./values.ts";

/** Text that cannot be taken for a number, a boolean, null or YAML's own syntax. */
const PLAIN = /^(?!(true|false|yes|no|on|off|null)$)[A-Za-z_/][\w./@+-]*( [\w./@+-]+)*$/i;

/** In block style, as lines without their ends. */
export function yamlLines(value: Value): string[] {
  if (Array.isArray(value) && value.length > 0) {
    return value.flatMap((item) => yamlLines(item).map((line, at) => `${at ? " " : "-"} ${line}`));
  }
  if (!isMap(value) || Object.keys(value).length === 0) return [scalar(value)];
  return Object.entries(value).flatMap(([key, item]) => {
    const nests = typeof item === "object" && !isMarked(item) && Object.keys(item ?? {}).length > 0;
    return nests
      ? [`${scalar(key)}:`, ...yamlLines(item).map((line) => `  ${line}`)]
      : [`${scalar(key)}: ${scalar(item)}`];
  });
}

function scalar(value: Value): string {
  if (isMarked(value)) return value[MARK] === "raw" ? `!raw ${quoted(value.text)}` : value.text;
  if (typeof value !== "string") return JSON.stringify(value);
  return PLAIN.test(value) ? value : quoted(value);
}

/** JSON's strings are YAML's, but for the characters that only YAML wants escaped. */
function quoted(text: string): string {
  return JSON.stringify(text).replace(
    /[\u007f-\u009f\u2028\u2029\ufeff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
