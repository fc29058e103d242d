/** What people type to mean a topic or an artifact. */
import type { z } from "zod/v4";
import { type NameClaim, swarmName } from "../../../contract/swarm_puddle.ts";
import { MusterError } from "../../../lib/errors.ts";
import { clip } from "../../../lib/text.ts";
import { claimantsOf, founderOf, idOf } from "../../../swarm/identity.ts";
import type { Line } from "../../../swarm/rpc.ts";
import { forPuddle } from "../verbs.ts";
import { requirePuddle } from "./key_file.ts";

export function checkedName(schema: z.ZodType<string>, typed: string): string {
  const { error } = schema.safeParse(typed);
  if (!error) return typed;
  throw new MusterError("invalid", `"${clip(typed, 80)}" ${error.issues[0]!.message}`);
}

/** The id of what the user's own puddle has under a name. */
export function ownId(name: string, names: z.ZodType<string> = swarmName): string {
  checkedName(names, name);
  const { key, chain } = requirePuddle();
  return idOf(founderOf(key, chain), name);
}

/** Reads an id, a name of the user's own, or `OWNER/NAME`. The owner's claim is verified here. */
export async function idFor(
  node: Line,
  reference: string,
  names: z.ZodType<string> = swarmName,
): Promise<string> {
  if (/^[0-9a-f]{64}$/i.test(reference)) return reference.toLowerCase();
  const [, owner, name] = /^([^/]*)\/(.*)$/.exec(reference) ?? [];
  if (owner === undefined) return ownId(reference, names);
  const { body, chain } = await claimTo(node, owner);
  return idOf(founderOf(body.puddle_pubkey, chain), checkedName(names, name!));
}

/** The one sound claim to a name. A name that is contested is refused. */
export async function claimTo(node: Line, owner: string): Promise<NameClaim> {
  const { claims } = await node.call(forPuddle.claims, { name: checkedName(swarmName, owner) });
  const [claim, ...rivals] = claimantsOf(owner, claims);
  if (!claim) throw new MusterError("notFound", `no puddle is called "${owner}"`);
  if (rivals.length > 0) {
    throw new MusterError("conflict", `${rivals.length + 1} puddles claim the name "${owner}"`, {
      hint: "Give the id in place of the name.",
    });
  }
  return claim;
}
