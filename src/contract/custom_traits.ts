/** The scripts in a server's `paths.custom_traits`, which its envoys run to describe their hosts. */
import { z } from "zod/v4";
import { notice } from "./stream_kinds.ts";

export const CUSTOM_TRAITS_DOCUMENT = "custom_traits";

export const traitScripts = z.array(z.object({
  /** Its values are `traits.custom.NAME`. */
  name: z.string().regex(/^\w{1,64}$/),
  /** With its dot. Windows runs a script by it. */
  extension: z.string().regex(/^(\.\w{1,16})?$/),
  text: z.string(),
  everyMs: z.number(),
  timeoutMs: z.number(),
}));
export type TraitScripts = z.output<typeof traitScripts>;

/** Sent on connecting. The hash is empty for an envoy that has never had any. */
export const scriptsHeldNotice = notice("traits.scripts", z.object({ hash: z.string().max(64) }));
