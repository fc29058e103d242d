/** How a user's keeper reaches their keepers on other hosts. Nodes only pass the words on. */
import { z } from "zod/v4";
import { folderKind, folderStatus, kin, trashRules } from "../../contract/swarm_sync.ts";
import { bytes, verb } from "../../swarm/rpc.ts";

const request = { kind: folderKind, verb: z.string().max(64), asked: z.unknown() };
const reply = { answer: z.unknown().optional(), bytes: bytes.optional() };
export type Reply = z.output<z.ZodObject<typeof reply>>;

const errand = z.object({ id: z.int(), ...request });
export type Errand = z.output<typeof errand>;

export const forKeepers = {
  attend: verb("sync.attend", { folders: z.array(folderStatus).max(2) }, {
    kin: z.array(kin),
    trash: z.record(z.string(), trashRules),
  }),
  /** Answers when someone has asked something. The keeper is there while this connection lasts. */
  next: verb("sync.next", {}, errand.shape),
  reply: verb("sync.reply", {
    id: z.int(),
    ...reply,
    refusal: z.object({ status: z.int(), message: z.string() }).optional(),
  }, {}),
  ask: verb("sync.ask", { envoy_id: z.string(), user: z.string(), ...request }, reply),
};

export const askKeeper = verb("sync.ask", { from: z.string(), to: z.string(), ...request }, reply);
