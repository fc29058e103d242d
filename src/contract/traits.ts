import { z } from "zod/v4";
import { MIB } from "../lib/bytes.ts";
import { time } from "./fields.ts";
import { route } from "./route.ts";
import { notice } from "./stream_kinds.ts";

export const TRAITS_LIMIT_BYTES = 4 * MIB;

/** What a host says about itself, by group. */
const traits = z.record(z.string(), z.unknown());
export type Traits = z.output<typeof traits>;

export const traitsApi = {
  getTraits: route({
    method: "GET",
    path: "/api/v1/envoys/{hostname}/traits",
    summary: "Show what a host last reported about itself",
    access: "fleet.read",
    response: z.object({ hostname: z.string(), collected_at: time.nullable(), traits }),
  }),
};

/** Sent when a check-in's traits hash is not the one that the server holds. */
export const traitsWantedNotice = notice("traits.wanted", z.object({}));

export const traitsNotice = notice("traits", z.object({ hash: z.string().max(64), traits }));
