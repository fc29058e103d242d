import { z } from "zod/v4";
import { asText } from "../../lib/scalars.ts";
import { resourceType } from "./resource_type.ts";

export const timezone = resourceType({
  name: "timezone",
  summary: "The host's time zone: `/etc/localtime`, and `/etc/timezone` where there is one.",
  example: "timezone: Europe/Berlin",
  attributes: () => ({
    timezone: asText(
      z.string().regex(/^[A-Z][\w+-]*(\/[\w+-]+)*$/, "must be a zone such as Etc/UTC"),
    )
      .describe("A name from the time zone database."),
  }),
  claims: "timezone",
  single: true,
  leaves: () => [],
});
