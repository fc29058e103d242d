/** A server whose database was another's, or was its own at an earlier time. */
import { join } from "node:path";
import { z } from "zod/v4";
import { JsonFile } from "../../lib/json_file.ts";
import type { Database } from "./database/database.ts";
import type { Feature } from "./feature.ts";

/** The audit entry that it will make. */
const inheritance = z.object({
  event: z.enum(["backup.restore", "peer.promote"]),
  actor: z.object({ name: z.string(), source: z.string() }),
  summary: z.string(),
});

const REASONS = {
  "backup.restore": "given up, since the server was restored from a backup",
  "peer.promote": "given up, since a standby took the server's place",
};

/** It is there from the arrival of the database until {@link takeOver}. */
export function inheritanceFile(root: string): JsonFile<z.output<typeof inheritance>> {
  return new JsonFile(join(root, "inherited.json"), inheritance);
}

/** Has every feature give up the work that an inherited database shows as under way. */
export function takeOver(root: string, db: Database, features: Feature[]): void {
  const file = inheritanceFile(root);
  const found = file.read();
  if (!found) return;
  db.write((tx) => {
    tx.audit(found.actor, found.event, found.summary);
    for (const feature of features) feature.takeOver?.(tx, REASONS[found.event]);
  });
  file.remove();
}
