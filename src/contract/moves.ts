/** How an envoy learns that another bolt of the spanner is now its server. */
import { z } from "zod/v4";
import { route } from "./route.ts";
import { storedDocument } from "./signed_document.ts";

/** The trust key of the bolt that gives an envoy up signs it. Each has a higher serial. */
export const MOVE_DOCUMENT = "move order";

/** What the new bolt has issued for the envoy's own key. Neither part is secret. */
export const moveOrder = z.object({ certificate: z.string(), trust: storedDocument });
export type MoveOrder = z.output<typeof moveOrder>;

export const movesApi = {
  moveOrders: route({
    method: "GET",
    path: "/api/v1/spanner/moves/{envoy_id}",
    summary: "For an envoy whose bolt does not answer: the signed orders that it has missed",
    access: "public",
    response: z.object({ orders: z.array(storedDocument) }),
  }),
};
