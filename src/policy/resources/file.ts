import { listOf, nonEmptyText, text } from "../../lib/scalars.ts";
import { absolutePath, managedPath, mode, ownership, presence, validate } from "./attributes.ts";
import { atMostOneOf, resourceType } from "./resource_type.ts";

export const file = resourceType({
  name: "file",
  summary: "A regular file. Without `content`, `template` or `source` it is made empty if it is " +
    "missing, and its content is left alone. Missing parent folders are made with mode 0755.",
  example: 'path: /etc/motd\ncontent: "Welcome to {{ hostname }}\\n"\nmode: 0644',
  attributes: () => ({
    path: managedPath.describe("Where it is."),
    state: presence,
    content: text.optional().describe("Its text."),
    template: nonEmptyText.optional().describe("A path under `templates/`, to render."),
    source: nonEmptyText.optional().describe("A path under `files/`, to copy byte for byte."),
    mode: mode.optional().describe("Octal. When not given, a new file gets 0644."),
    ...ownership,
    validate,
    stream_edit: listOf(absolutePath).optional().describe(
      "Scripts on the host. The content, or without any the file itself, is piped through each.",
    ),
  }),
  commands: ["validate"],
  runWhenChecked: ["stream_edit"],
  assets: { template: "templates", source: "files" },
  claims: "path",
  conflicts: (given) => atMostOneOf(given, ["content", "template", "source"]),
});
