import { dnsName } from "./attributes.ts";
import { resourceType } from "./resource_type.ts";

export const hostname = resourceType({
  name: "hostname",
  summary: "The host's name, now and in `/etc/hostname`. The name that it enrolled under stays.",
  example: 'hostname: "{{ hostname }}"',
  attributes: () => ({
    hostname: dnsName.refine((name) => name.length <= 64, "may have at most 64 characters")
      .describe("The name."),
  }),
  claims: "hostname",
  single: true,
  leaves: () => [],
});
