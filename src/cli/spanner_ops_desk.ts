/** Where the ops-puddle's commands are carried out: at a server, or on folders. */
import { join } from "node:path";
import { z } from "zod/v4";
import { opsPuddleApi } from "../contract/ops_puddle.ts";
import type { BodyOf } from "../contract/route.ts";
import { MusterError } from "../lib/errors.ts";
import { JsonFile } from "../lib/json_file.ts";
import { checkSchema } from "../lib/schema_issues.ts";
import { server } from "./define.ts";
import { localServerFolder } from "./server_access.ts";
import type { FolderFlags, OpenOpsPuddle, OpsPuddleDesk } from "./spanner_ops_puddle.ts";

export async function findDesk(
  openOffline: OpenOpsPuddle,
  choices: Parameters<OpenOpsPuddle>[1],
): Promise<OpsPuddleDesk> {
  const root = localServerFolder();
  const offline = await openOffline(root, choices);
  if (offline) return offline;
  const api = await server();
  return {
    status: () => api.opsPuddleStatus(),
    init: (body) => api.initOpsPuddle(body),
    pair: () => api.pairOpsPuddle(),
    join: (body) => api.joinOpsPuddle(body),
  };
}

/** Checked here, since no server may be there to do it. */
export function bodyFor<Name extends "initOpsPuddle" | "joinOpsPuddle">(
  name: Name,
  given: object,
  { puddleDir }: FolderFlags,
): BodyOf<typeof opsPuddleApi[Name]> {
  const body = { ...given, member_pubkey: puddleDir && keyOfPuddle(puddleDir) };
  const checked = checkSchema(opsPuddleApi[name].body, body, "the request");
  if (checked.ok) return checked.value as BodyOf<typeof opsPuddleApi[Name]>;
  throw new MusterError("invalid", checked.issues[0]!.message);
}

export function keyOfPuddle(folder: string): string {
  const puddle = new JsonFile(join(folder, "puddle.json"), z.object({ key: z.string() })).read();
  if (puddle) return puddle.key;
  throw new MusterError("notFound", `there is no puddle in ${folder}`, {
    hint: '"muster-envoy puddle init" makes one in ~/.muster/puddle.',
  });
}
