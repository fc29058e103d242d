import { z } from "zod/v4";
import { asText, flag, listOf } from "../../lib/scalars.ts";
import { presence } from "./attributes.ts";
import { refused, resourceType } from "./resource_type.ts";

/** No option, pattern or path; and no final hyphen, which tells apt to remove. */
const name = asText(z.string().regex(/^\w([\w.+@-]*[\w+])?$/, "must be the name of a package"));
const version = asText(z.string().regex(/^\w[\w.+~:^-]*$/, "must be one exact version"));

export const packageType = resourceType({
  name: "package",
  summary: "Packages, through the host's own manager, in as few transactions as their order " +
    "allows. A busy lock is waited for. `absent` also removes what depends on them, where the manager does so.",
  example: "package: [nginx, curl]",
  attributes: () => ({
    package: listOf(name).describe("A name, or a list of names."),
    state: presence,
    version: version.optional().describe(
      "The exact version of a single package. When not given, any version will do.",
    ),
    hold: flag.optional().describe("Keep upgrades off them. Left as it is when not given."),
  }),
  leaves: (attributes) => attributes.package.map((name) => ({ name })),
  conflicts: (given) => {
    if (given.state === "absent") {
      return ["version", "hold"].flatMap((key) =>
        refused(given, key, "cannot go with state: absent")
      );
    }
    const several = Array.isArray(given.package) && given.package.length > 1;
    return several ? refused(given, "version", "needs a single package") : [];
  },
});
