import { z } from "zod/v4";
import { SECOND } from "../lib/duration.ts";

/** The server's `stream_edit` settings, which its envoys enforce. */
export const streamEditRules = z.object({
  enabled: z.boolean(),
  allowedPaths: z.array(z.string()),
  timeoutMs: z.number(),
});
export type StreamEditRules = z.output<typeof streamEditRules>;

export const DEFAULT_STREAM_EDIT: StreamEditRules = {
  enabled: true,
  allowedPaths: [],
  timeoutMs: 10 * SECOND,
};
