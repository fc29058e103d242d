/** The types that set one value in a structured file. */
import { z } from "zod/v4";
import { anyValue, flag, nonEmptyText } from "../../lib/scalars.ts";
import { scalarText } from "../../lib/values.ts";
import { editing, partOf } from "./attributes.ts";
import { oneWhenPresent, resourceType } from "./resource_type.ts";

const attributes = () => ({
  ...editing,
  key: z.preprocess(
    (typed) => scalarText(typed)?.split(".") ?? typed,
    z.array(nonEmptyText).min(1).max(64),
  ).describe(
    "Its path, as `a.b.0.c`, or as a list if a name holds a dot. Missing maps are made.",
  ),
  value: anyValue.optional().describe("Any value. A map or a list is the whole of it."),
  set_null: flag.refine(Boolean, "may only be true").optional()
    .describe("`true` sets it to null, in place of a `value`."),
});

export type DocumentType = ReturnType<typeof resourceType<ReturnType<typeof attributes>>>;

function documentType(name: string, about: { summary: string; example: string }): DocumentType {
  return resourceType({
    name,
    ...about,
    attributes,
    leaves: ({ path, key }) => partOf(path, key.join(".")),
    commands: ["validate"],
    conflicts: (given) => oneWhenPresent(given, ["value", "set_null"]),
  });
}

export const json = documentType("json", {
  summary: "One value in a JSON file. Its order, indentation, comments and trailing commas stay.",
  example: "path: /etc/docker/daemon.json\nkey: log-opts.max-size\nvalue: 10m\ncreate: true",
});

export const yaml = documentType("yaml", {
  summary: "One value in a YAML file of one document. Its order, indentation and comments stay.",
  example: "path: /etc/app/config.yaml\nkey: database.pool\nvalue: 20",
});
