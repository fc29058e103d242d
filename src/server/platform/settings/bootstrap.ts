import { hostnameGlob } from "../../../contract/fields.ts";
import { asText, durationOfAtLeast, listOf, section } from "../../../lib/scalars.ts";
import { network } from "./network.ts";

export const bootstrapSettings = section({
  cert_validity: durationOfAtLeast("1s").prefault("8760h")
    .describe("How long an envoy's certificate lasts. It is renewed when half of that has gone."),
  trusted_enrollment: listOf(section({
    pattern: asText(hostnameGlob),
    cidrs: listOf(network).refine((list) => list.length > 0, "must not be empty"),
  })).prefault([]).describe(
    "Hosts that enrol with no token, by name and network together: " +
      '`[{ pattern: "lab-*", cidrs: [10.20.0.0/16] }]`.',
  ),
});
