import { flag, integer, nonEmptyText } from "../../lib/scalars.ts";
import { shortName } from "./attributes.ts";
import { resourceType } from "./resource_type.ts";

export const reboot = resourceType({
  name: "reboot",
  summary: "Reboots the host when notified, once the run has ended and it is the " +
    "[host's turn](../reboots.md). By default one host of the fleet goes at a time.",
  example: "if_required: true",
  attributes: () => ({
    if_required: flag.default(false)
      .describe("Also when the system says that an upgrade needs it."),
    group: shortName.prefault("fleet").describe("Hosts take turns with the others of their group."),
    at_once: integer(1, 100_000).prefault(1).describe(
      "How many of the group may be away together.",
    ),
    command: nonEmptyText.optional().describe("A shell command, in place of `shutdown -r now`."),
  }),
  commands: ["command"],
  reactsToNotify: true,
});
