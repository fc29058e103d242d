import { z } from "zod/v4";
import { asText, flag, integer, nonEmptyText } from "../../lib/scalars.ts";
import { absolutePath, pattern } from "./attributes.ts";
import { webUrl } from "./fetched.ts";
import { timeSpan } from "./limits.ts";
import { oneWhenPresent, refused, resourceType } from "./resource_type.ts";

export const waitFor = resourceType({
  name: "wait_for",
  summary: "Holds the run until something is ready, and fails if it is not in time. A dry run " +
    "looks once. Having had to wait counts as a change.",
  example: "port: 5432\ntimeout: 2m",
  attributes: () => ({
    port: integer(1, 65535).optional().describe("A TCP port that must accept a connection."),
    host: asText(z.string().regex(/^[\w.:-]+$/, "must be a name or an address")).optional()
      .describe("Where that port is. 127.0.0.1 when not given."),
    path: absolutePath.optional().describe("Or a path that must exist."),
    url: webUrl.optional().describe("Or a URL that must answer a GET with success."),
    command: nonEmptyText.optional().describe("Or a shell command that must succeed."),
    match: pattern.optional()
      .describe(
        "A regular expression that the last MiB of the file, or the first of the answer, must fit.",
      ),
    gone: flag.default(false).describe("Wait for the opposite."),
    interval: timeSpan.prefault("1s").describe("The pause between looks."),
    timeout: timeSpan.prefault("1m").describe("How long to wait."),
  }),
  commands: ["command"],
  runWhenChecked: ["command", "url", "port", "host"],
  timesItself: true,
  conflicts: (given) => [
    ...oneWhenPresent(given, ["port", "path", "url", "command"]),
    ..."port" in given ? [] : refused(given, "host", 'needs "port"'),
    ..."path" in given || "url" in given ? [] : refused(given, "match", 'needs "path" or "url"'),
  ],
});
