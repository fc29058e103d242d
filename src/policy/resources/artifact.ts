import { parsed } from "../../lib/scalars.ts";
import { managedPath, mode, ownership, presence } from "./attributes.ts";
import { requiredWhenPresent, resourceType } from "./resource_type.ts";

const digest = (what: string) =>
  parsed(what, (typed) => /^(?:sha256:)?([\da-f]{64})$/.exec(typed.toLowerCase())?.[1]);

export const artifact = resourceType({
  name: "artifact",
  summary: "A file from curator, fetched from other envoys and checked against its publisher's " +
    "signature. It follows its tag, so whoever holds the publisher's puddle decides what is in it.",
  example: "path: /usr/local/bin/app\n" +
    "artifact: 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08\n" +
    "version: stable\nmode: 0755",
  attributes: () => ({
    path: managedPath.describe("Where it goes."),
    state: presence,
    artifact: digest("an artifact's id: 64 hexadecimal digits").optional()
      .describe("Its id, which binds it to its publisher's key. Required unless `absent`."),
    version: parsed(
      "a version or a tag",
      (typed) => /^[A-Za-z0-9][\w.+~-]{0,127}$/.exec(typed)?.[0],
    )
      .prefault("latest").describe("A version or a tag."),
    checksum: digest("a SHA-256 digest in hexadecimal").optional()
      .describe("Refuses any other content, whoever signed it."),
    mode: mode.optional().describe("Octal. When not given, a new file gets 0644."),
    ...ownership,
  }),
  claims: "path",
  conflicts: (given) => requiredWhenPresent(given, "artifact"),
});
