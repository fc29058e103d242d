import { join } from "node:path";
import { z } from "zod/v4";
import { JsonFile } from "../../../lib/json_file.ts";
import type { Database } from "../../platform/database/database.ts";

const entry = z.object({
  actor: z.string(),
  at: z.string(),
  eventType: z.string(),
  summary: z.string(),
  payload: z.looseObject({}),
});
type Entry = z.output<typeof entry>;

/** What was done with secrets while no server ran, until one can put it in the audit chain. */
export class AuditBacklog {
  readonly #file: JsonFile<Entry[]>;

  constructor(root: string) {
    this.#file = new JsonFile(join(root, "secrets-backlog.json"), z.array(entry));
  }

  add(own: Entry): void {
    this.#file.write([...this.#file.read() ?? [], own]);
  }

  commit(db: Database): void {
    const entries = this.#file.read();
    if (!entries) return;
    db.write((tx) => {
      for (const { actor, at, eventType, summary, payload } of entries) {
        tx.audit({ name: actor, source: "" }, eventType, summary, { ...payload, offline_at: at });
      }
    });
    this.#file.remove();
  }
}
