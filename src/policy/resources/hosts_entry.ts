import { listOf } from "../../lib/scalars.ts";
import { ipAddress } from "./addresses.ts";
import { dnsName, presence } from "./attributes.ts";
import { requiredWhenPresent, resourceType } from "./resource_type.ts";

export const hostsEntry = resourceType({
  name: "hosts_entry",
  summary: "Names for an address, in `/etc/hosts`. They are taken from any other address of the " +
    "same family. Every other name and comment stays.",
  example: "ip: 10.0.0.5\nnames: [db-1.example.org, db-1]",
  attributes: () => ({
    names: listOf(dnsName).refine((all) => all.length > 0, "must not be empty")
      .describe("A name, or a list of names."),
    state: presence,
    ip: ipAddress.optional().describe("With `absent` and no address, they go from every line."),
  }),
  leaves: ({ names }) => names.map((name) => ({ name: name.toLowerCase() })),
  conflicts: (given) => requiredWhenPresent(given, "ip"),
});
