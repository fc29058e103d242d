/** Orphans: what a resource left on a host when it left the policy. */
import { z } from "zod/v4";
import { time } from "./fields.ts";
import { route } from "./route.ts";
import { result } from "./stream_kinds.ts";

/** An envoy keeps the newest this many. */
export const MOST_ORPHANS = 500;

export const orphan = z.object({
  resource: z.string().describe("The crate/name that last managed it"),
  type: z.string(),
  subject: z.string().describe("Its path, or else its name"),
  since: time,
});
export type Orphan = z.output<typeof orphan>;

/** All of an envoy's orphans, sent whenever the list changes. */
export const orphansResult = result(
  "orphans",
  z.object({ orphans: z.array(orphan).max(MOST_ORPHANS) }),
);

export const configOrphansApi = {
  listOrphans: route({
    method: "GET",
    path: "/api/v1/config/orphans",
    summary: "List what resources left on hosts when they left the policy",
    access: "fleet.read",
    response: z.object({
      envoys: z.array(
        z.object({ envoy_id: z.string(), hostname: z.string(), orphans: z.array(orphan) }),
      ),
    }),
  }),
};
