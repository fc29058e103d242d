import { MusterError } from "../../../lib/errors.ts";
import { clip } from "../../../lib/text.ts";
import type { Reader } from "./connection.ts";

/** The one UUID in a table's `id` column that `reference` is, or is the start of. Throws otherwise. */
export function wholeId(
  db: Reader,
  reference: string,
  { table, noun }: { table: string; noun: string },
): string {
  const sql = `SELECT id FROM ${table} WHERE id >= ?1 AND id < ?1 || 'g' LIMIT 2`;
  const found = /^[0-9a-f-]{4,36}$/.test(reference) ? db.all<{ id: string }>(sql, reference) : [];
  if (found.length === 1) return found[0]!.id;
  throw notOne(found.length, { reference, noun });
}

/** The one value whose key, a digest, `reference` is or is the start of. Throws otherwise. */
export function byPrefix<T>(items: ReadonlyMap<string, T>, reference: string, noun: string): T {
  const start = reference.toLowerCase();
  const found = /^[0-9a-f]{4,64}$/.test(start)
    ? [...items.keys()].filter((key) => key.startsWith(start))
    : [];
  if (found.length === 1) return items.get(found[0]!)!;
  throw notOne(found.length, { reference, noun });
}

function notOne(
  found: number,
  { reference, noun }: { reference: string; noun: string },
): MusterError {
  return found === 0
    ? new MusterError("notFound", `there is no ${noun} "${clip(reference, 64)}"`)
    : new MusterError("invalid", `more than one ${noun} has an id that starts with ${reference}`);
}
