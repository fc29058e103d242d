import { z } from "zod/v4";
import { asText, choice, integer, listOf, parsed } from "../../lib/scalars.ts";
import type { Issue } from "../../lib/schema_issues.ts";
import { network } from "./addresses.ts";
import { presence, shortName } from "./attributes.ts";
import { refused, resourceType } from "./resource_type.ts";

const MATCHES = ["port", "protocol", "from", "to", "interface"];

const port = parsed("a port, or a range such as 8000-8099", (typed) => {
  const [, low, high = low] = /^([1-9]\d*)(?:-([1-9]\d*))?$/.exec(typed) ?? [];
  return Number(low) <= Number(high) && Number(high) <= 65535 ? typed : undefined;
});

/** An empty list would match everything, which is never what an empty var means. */
const some = (item: z.ZodType<string, unknown>): z.ZodType<string[] | undefined, unknown> =>
  listOf(item).refine((all) => all.length > 0, "must not be empty").optional();

export const firewall = resourceType({
  name: "firewall",
  summary: "One rule, or one chain's policy, in the nftables table `inet muster`. Replies, " +
    "loopback and IPv6 neighbour discovery always pass, and other tables are left alone.",
  example: "rule: postgres\nport: 5432\nfrom: [10.0.0.0/8]",
  attributes: () => ({
    rule: shortName.describe("Tells this rule from others on the host."),
    state: presence,
    chain: choice(["input", "output", "forward"]).default("input")
      .describe("`input`, `output` or `forward`."),
    action: choice(["accept", "drop", "reject"]).optional()
      .describe("`accept`, `drop` or `reject`. `accept` when not given."),
    port: some(port).describe("Destination ports and ranges."),
    protocol: choice(["tcp", "udp", "icmp"]).optional()
      .describe("`tcp`, `udp` or `icmp`. With a port, `tcp` when not given."),
    from: some(network).describe("Source addresses and networks, of either family."),
    to: some(network).describe("Destination addresses and networks."),
    interface: asText(z.string().regex(/^[\w.-]{1,15}\*?$/, "must be a name such as eth0"))
      .optional().describe("The one that a packet comes in by; for `output`, leaves by."),
    priority: integer(0, 99).prefault(50).describe("Lower comes first; then by `rule`."),
    policy: choice(["accept", "drop"]).optional()
      .describe("In place of a rule: `accept` or `drop` for what no rule of the chain matches."),
  }),
  claims: "rule",
  conflicts(given): Issue[] {
    if ("policy" in given) {
      return [...MATCHES, "action", "priority"]
        .flatMap((key) => refused(given, key, 'cannot go with "policy"'));
    }
    if (given.protocol === "icmp") return refused(given, "port", "cannot go with icmp");
    if (given.state === "absent" || MATCHES.some((key) => key in given)) return [];
    const message = `a rule needs one of ${MATCHES.join(", ")}. For all else, give a "policy"`;
    return [{ path: [], part: "value", message }];
  },
});
