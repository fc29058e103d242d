import { clip } from "../../../lib/text.ts";

/** Each step keeps fewer items of a list or a map, and less of a text. */
const CUTS = [[100, 4000], [50, 1500], [25, 600], [12, 300], [6, 150], [3, 80]] as const;
const DEEPEST = 8;

/** A value as JSON of at most `limit` characters. It says where it has left something out. */
export function boundedJson(value: unknown, limit: number): string {
  let json = "";
  for (const [items, characters] of CUTS) {
    json = JSON.stringify(cut(value, { items, characters }, DEEPEST)) ?? "null";
    if (json.length <= limit) break;
  }
  return clip(json, limit);
}

function cut(value: unknown, most: { items: number; characters: number }, depth: number): unknown {
  if (typeof value === "string") return clip(value, most.characters);
  if (typeof value !== "object" || value === null) return value;
  if (depth === 0) return "[left out]";
  const inner = (item: unknown): unknown => cut(item, most, depth - 1);
  if (Array.isArray(value)) {
    const rest = value.length - most.items;
    return [...value.slice(0, most.items).map(inner), ...rest > 0 ? [`[${rest} more]`] : []];
  }
  // A record's own fields are few, and are worth more than the items of its lists.
  const [entries, keys] = [Object.entries(value), Math.max(most.items, 25)];
  return Object.fromEntries([
    ...entries.slice(0, keys).map(([key, item]) => [clip(key, 100), inner(item)]),
    ...entries.length > keys ? [["[left out]", `${entries.length - keys} more`]] : [],
  ]);
}
