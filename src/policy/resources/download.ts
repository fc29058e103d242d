import { managedPath, mode, ownership, presence } from "./attributes.ts";
import { checksum, headers, webUrl } from "./fetched.ts";
import { requiredWhenPresent, resourceType } from "./resource_type.ts";

export const download = resourceType({
  name: "download",
  summary: "A file from the web. It is fetched only while the file on the host has another " +
    "digest, and is put in place only if it has the right one.",
  example: "path: /usr/local/bin/tool\nurl: https://example.org/tool-1.4\n" +
    "checksum: sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08\nmode: 0755",
  attributes: () => ({
    path: managedPath.describe("Where it goes."),
    state: presence,
    url: webUrl.optional().describe("Where it comes from. Required unless `absent`."),
    checksum: checksum.optional().describe("Its SHA-256 or SHA-512. Required unless `absent`."),
    headers,
    mode: mode.optional().describe("Octal. When not given, a new file gets 0644."),
    ...ownership,
  }),
  claims: "path",
  conflicts: (given) => ["url", "checksum"].flatMap((key) => requiredWhenPresent(given, key)),
});
