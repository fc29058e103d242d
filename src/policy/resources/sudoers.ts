import { z } from "zod/v4";
import { asText, flag, listOf, nonEmptyText } from "../../lib/scalars.ts";
import { accountName, presence } from "./attributes.ts";
import { atMostOneOf, oneWhenPresent, resourceType } from "./resource_type.ts";

export const command = asText(
  z.string().trim().regex(/^(ALL|\/[^\0\r\n]+)$/, "must be ALL, or start with an absolute path"),
);

export const sudoers = resourceType({
  name: "sudoers",
  summary: "A rule for sudo, as the file `/etc/sudoers.d/muster-RULE`. `visudo` must accept it " +
    "before it is put in place.",
  example: "rule: deploy\nuser: deploy\ncommands: [/usr/bin/systemctl reload app]\nnopasswd: true",
  attributes: () => ({
    rule: asText(z.string().regex(/^\w[\w.$-]{0,99}$/, "must be letters, digits, ., - and _"))
      .describe("Tells this rule from others on the host."),
    state: presence,
    user: accountName.optional().describe("Who may."),
    group: accountName.optional().describe("Or the group whose members may."),
    commands: listOf(command).refine((all) => all.length > 0, "must not be empty").prefault("ALL")
      .describe("What they may run, with any arguments. Commas and colons need no escape."),
    run_as: accountName.prefault("ALL").describe("Whom they may run it as."),
    nopasswd: flag.default(false).describe("Ask for no password."),
    content: nonEmptyText.optional().describe("Or the whole file, in sudo's own language."),
  }),
  claims: "rule",
  conflicts: (given) => [
    ...oneWhenPresent(given, ["user", "group", "content"]),
    ...["commands", "run_as", "nopasswd"].flatMap((key) => atMostOneOf(given, ["content", key])),
  ],
});
