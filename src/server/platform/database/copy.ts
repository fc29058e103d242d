import { rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Link } from "../audit/head_file.ts";
import { aside } from "./aside.ts";
import type { Database } from "./database.ts";

/** One moment of the database, in a file that is removed when this is disposed. */
export interface Copy extends Disposable {
  path: string;
  /** An entry of the audit chain that it surely holds. */
  head: Link;
}

/** Beside the database, since the system's temporary folder may be small or shared. */
export function copiesFolder(databasePath: string): string {
  return join(dirname(databasePath), `.${basename(databasePath)}-copies`);
}

/** Where Litestream notes how far it has come. It must go when the database is replaced. */
export function litestreamFolder(databasePath: string): string {
  return join(dirname(databasePath), `.${basename(databasePath)}-litestream`);
}

export async function copyOf(db: Database): Promise<Copy> {
  const path = join(copiesFolder(db.path), crypto.randomUUID());
  const copy = { path, head: db.chain.head, [Symbol.dispose]: () => rmSync(path, { force: true }) };
  await Deno.mkdir(dirname(path), { recursive: true, mode: 0o700 });
  try {
    await aside("copy", db.path, { argument: path });
    return copy;
  } catch (error) {
    copy[Symbol.dispose]();
    throw error;
  }
}
