/** What a keeper may be asked: by its peers through the nodes, and by its user's commands. */
import { z } from "zod/v4";
import { sha256Hex } from "../../contract/fields.ts";
import { fileList, folderKind, folderStatus } from "../../contract/swarm_sync.ts";
import { bytes, verb } from "../../swarm/rpc.ts";
import { changes, cursor } from "./engine/folder.ts";

export const LONGEST_WAIT_MS = 50_000;

export const fromAfar = {
  since: verb("since", {
    cursor: cursor.nullable(),
    waitMs: z.number().min(0).max(LONGEST_WAIT_MS),
  }, changes.shape),
  read: verb("read", { path: z.string(), content: z.string(), offset: z.int().min(0) }, { bytes }),
  files: verb("files", { offset: z.int().min(0), limit: z.int().min(1).max(1000) }, fileList.shape),
};

const kind = folderKind;
/** What the lockbox's keys are made from, one for each key that the puddle has had. */
const seeds = z.array(sha256Hex).min(1);

const report = folderStatus.omit({ conflicts: true, problems: true }).extend({
  path: z.string(),
  /** What the user should know, and do. */
  notes: z.array(z.string()),
  locksAt: z.number().nullable(),
  conflicts: z.array(z.string()),
  problems: z.array(z.object({ path: z.string(), why: z.string() })),
  peers: z.array(z.object({ hostname: z.string(), user: z.string(), problem: z.string() })),
});
export type Report = z.output<typeof report>;

const discarded = z.object({ id: z.string(), at: z.number(), path: z.string(), size: z.number() });

export const fromUser = {
  status: verb("status", { kind }, report.shape),
  trash: verb("trash", { kind }, { total: z.int(), items: z.array(discarded) }),
  restore: verb("restore", { kind, path: z.string(), id: z.string().optional() }, {
    count: z.int(),
    first: z.string(),
  }),
  resume: verb("resume", { kind, absence: z.enum(["delete", "forget"]) }, {}),
  unlock: verb("unlock", { seeds, until: z.number() }, {}),
  lock: verb("lock", {}, { notes: z.array(z.string()) }),
  reencrypt: verb("reencrypt", { seeds }, { count: z.int() }),
};
