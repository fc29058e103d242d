import { integer, nonEmptyText } from "../../lib/scalars.ts";
import { absolutePath, managedPath, ownership, presence } from "./attributes.ts";
import { checksum, headers, webUrl } from "./fetched.ts";
import { oneWhenPresent, requiredWhenPresent, resourceType } from "./resource_type.ts";

export const archive = resourceType({
  name: "archive",
  summary: "The files of a zip or a tar, plain or compressed, unpacked into a folder. They are " +
    "unpacked again when the archive or one of them changes. Other files in the folder stay.",
  example: "path: /opt/app\nurl: https://example.org/app-2.1.tar.gz\n" +
    "checksum: sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08\n" +
    "strip_components: 1",
  attributes: () => ({
    path: managedPath.describe("The folder to unpack into."),
    state: presence.describe("`absent` removes what was unpacked."),
    url: webUrl.optional().describe("Where the archive comes from."),
    source: nonEmptyText.optional().describe("Or a path under `files/`."),
    file: absolutePath.optional().describe("Or a path on the host."),
    checksum: checksum.optional().describe(
      "The archive's SHA-256 or SHA-512. Required with `url`.",
    ),
    headers,
    strip_components: integer(0, 32).prefault(0)
      .describe("How many leading folders to take off each name."),
    ...ownership,
  }),
  assets: { source: "files" },
  // It goes when the folder is gone, but not merely because a `directory` manages that.
  leaves: ({ path }) => [{ name: path, within: `${path}/.` }],
  conflicts: (given) => [
    ...oneWhenPresent(given, ["url", "source", "file"]),
    ..."url" in given ? requiredWhenPresent(given, "checksum") : [],
  ],
});
