import { z } from "zod/v4";
import { sha256Hex, time } from "../../../contract/fields.ts";
import { MusterError } from "../../../lib/errors.ts";

/** An archive's last entry. */
export const MANIFEST_FILE = "muster-backup.json";

/** A path that stays inside the folder that it starts at. */
export const innerPath = z.string()
  .refine((path) => path.split("/").every((part) => !/^\.{0,2}$|\0/.test(part)));

const manifest = z.object({
  format: z.literal(1),
  /** Of the Muster that made it. */
  version: z.string(),
  created_at: time,
  database: innerPath,
  moved: z.record(z.string(), z.string()),
  files: z.array(z.object({
    path: innerPath,
    size: z.int(),
    mode: z.int(),
    sha256: sha256Hex,
    /** Beside a replica, the name that it is stored under. */
    object: sha256Hex.optional(),
  })),
});
/** What a backup holds, or what lies beside a replica. */
export type Manifest = z.output<typeof manifest>;

export function parseManifest(bytes: Uint8Array): Manifest {
  const damaged = new MusterError("invalid", "its manifest is damaged");
  let json;
  try {
    json = JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    throw damaged;
  }
  if (json?.format > 1) {
    throw new MusterError("conflict", `the backup was made by a newer Muster, ${json.version}`);
  }
  const { data } = manifest.safeParse(json);
  if (!data) throw damaged;
  return data;
}
