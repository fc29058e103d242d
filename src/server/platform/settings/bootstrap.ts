import ipaddr from "ipaddr.js";
import { z } from "zod/v4";
import { hostnameGlob } from "../../../contract/fields.ts";
import { asText, durationOfAtLeast, listOf, parsed, section } from "../../../lib/scalars.ts";

/** Strict, because the library would also read `10/8` and `010.0.0.0/8`, and not as meant. */
const network = parsed("a network such as 10.0.0.0/8", (text) => {
  const valid = z.cidrv4().safeParse(text).success || z.cidrv6().safeParse(text).success;
  return valid ? ipaddr.parseCIDR(text) : undefined;
});

export const bootstrapSettings = section({
  cert_validity: durationOfAtLeast("1s").prefault("8760h")
    .describe("How long an envoy's certificate lasts."),
  trusted_enrollment: listOf(section({
    pattern: asText(hostnameGlob),
    cidrs: listOf(network).refine((list) => list.length > 0, "must not be empty"),
  })).prefault([]).describe(
    "Hosts that enrol with no token, by name and network together: " +
      '`[{ pattern: "lab-*", cidrs: [10.20.0.0/16] }]`.',
  ),
});
