/** What the envoy and a worker that runs as a user say to each other, over the worker's pipes. */
import { Buffer } from "node:buffer";
import { deserialize, serialize } from "node:v8";
import { z } from "zod/v4";
import type { Facilities } from "../resources/provider.ts";

export const HEADER_BYTES = 4;

/** From the envoy. A worker answers each with a {@link Report}, after any number of calls. */
export type Order =
  | {
    order: "check";
    id: string;
    type: string;
    attributes: unknown;
    notified: boolean;
    followsChange: boolean | undefined;
    facilities: Pick<Facilities, "streamEdit">;
  }
  | { order: "apply" };

/** The envoy's answer to a call. */
export type Reply = { value: unknown } | { error: string };

export const fromWorker = z.union([
  z.object({
    call: z.enum(["template", "source", "chunk", "holds", "managedByOthers"]),
    argument: z.string(),
  }),
  z.object({ error: z.string(), output: z.string() }),
  z.object({
    change: z.object({
      action: z.enum(["created", "updated", "removed"]),
      summary: z.string(),
      diff: z.string().optional(),
    }).optional(),
    output: z.string().optional(),
  }),
]);
export type FromWorker = z.output<typeof fromWorker>;
export type Call = Extract<FromWorker, { call: string }>;
export type Report = Exclude<FromWorker, Call | { error: string }>;

export function frame(message: Order | Reply | FromWorker): Buffer {
  const body = serialize(message);
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt32BE(body.length);
  return Buffer.concat([header, body]);
}

export async function* messagesIn(pipe: AsyncIterable<Uint8Array>): AsyncGenerator<FromWorker> {
  let held = Buffer.alloc(0);
  for await (const chunk of pipe) {
    held = Buffer.concat([held, chunk]);
    while (held.length >= HEADER_BYTES && held.length >= HEADER_BYTES + held.readUInt32BE()) {
      const end = HEADER_BYTES + held.readUInt32BE();
      yield fromWorker.parse(deserialize(held.subarray(HEADER_BYTES, end)));
      held = held.subarray(end);
    }
  }
}
