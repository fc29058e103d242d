import { z } from "zod/v4";
import { asText, durationOfAtLeast, flag, listOf, section } from "../../../lib/scalars.ts";

export const streamEditSettings = section({
  enabled: flag.prefault(true).describe("Whether a `file` resource may have a `stream_edit`."),
  allowed_paths: listOf(
    asText(z.string().regex(/^(\/|[A-Za-z]:[\\/])/, "must be an absolute path")),
  )
    .prefault([]).describe("The folders on a host that its scripts must be under. Empty: any."),
  default_timeout: durationOfAtLeast("10ms").prefault("10s")
    .describe("How long each script may run, unless its resource has a `timeout`."),
});
