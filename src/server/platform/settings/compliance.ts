import { z } from "zod/v4";
import { MusterError } from "../../../lib/errors.ts";
import {
  asText,
  byteSize,
  durationOfAtLeast,
  flag,
  listOf,
  nonEmptyText,
  section,
} from "../../../lib/scalars.ts";
import { webUrl } from "./network.ts";

const lowerCase = nonEmptyText.transform((name) => name.toLowerCase());

export const complianceSettings = section({
  standards: listOf(lowerCase).prefault([])
    .describe("The frameworks to report on. Empty is all: the built-in ones, and the tree's."),
  max_evidence_age: durationOfAtLeast("1s").prefault("24h")
    .describe("A host's last run, or its traits since its last check-in, count for this long."),
  docs: section({
    docs_dir: nonEmptyText.prefault("compliance-docs")
      .describe("The folder of the encrypted documents. A file in it never changes."),
    max_doc_bytes: byteSize.prefault("50MiB").describe("The largest document."),
    max_per_framework_bytes: byteSize.prefault("5GiB")
      .describe("All the active documents that are linked to one framework."),
    max_total_bytes: byteSize.prefault("50GiB")
      .describe("All documents, with replaced and deleted ones until they are purged."),
    allowed_types: listOf(lowerCase)
      .prefault(["pdf", "docx", "xlsx", "pptx", "txt", "md", "png", "jpg", "svg"])
      .describe("What may be uploaded, by usual extension. The type is told from the content."),
  }),
});

export const exportSettings = section({
  siem: flag.prefault(false).describe("Answer `/api/v1/export/siem`."),
  cmdb: flag.prefault(false).describe("Answer `/api/v1/export/cmdb`."),
  oscal: flag.prefault(false).describe("Answer `/api/v1/export/oscal`."),
});
type Exports = z.output<typeof exportSettings>;

/** Throws a 404 for an export that is off. */
export function requireExport(settings: Exports, name: keyof Exports): void {
  if (settings[name]) return;
  throw new MusterError("notFound", `the ${name.toUpperCase()} export is off`, {
    hint: `Set export.${name} in server.yaml.`,
  });
}

/** It goes into a header. A secret that was stored from a file may end in a line break. */
const apiKey = asText(z.string().trim().regex(/^[!-~]+$/, "must be one word of ASCII"));

const grcIntegration = section({
  name: nonEmptyText,
  endpoint: webUrl,
  api_key: apiKey.optional(),
  push_interval: durationOfAtLeast("1s").prefault("6h"),
  frameworks: z.record(z.string(), nonEmptyText)
    .refine((map) => Object.keys(map).length > 0, "must not be empty"),
});

export const grcSettings = section({
  integrations: listOf(grcIntegration)
    .refine(
      (list) => new Set(list.map(({ name }) => name)).size === list.length,
      "must each have another name",
    )
    .prefault([]).describe(
      "GRC platforms that are sent reports. Each has name: a label, endpoint: a URL, api_key: a " +
        "bearer token, push_interval: 6h unless given, and frameworks: a map from each framework " +
        "to send to the platform's id for it.",
    ),
});

export const riskSettings = section({
  nvd: section({
    api_key: apiKey.optional().meta({
      description:
        "With a key, the CVEs that hosts report are rated by the National Vulnerability Database, which learns their ids.",
      example: "secret:server/nvd",
    }),
    url: webUrl.prefault("https://services.nvd.nist.gov/rest/json/cves/2.0").describe(
      "Its CVE API, or a mirror.",
    ),
    request_interval: durationOfAtLeast("10ms").prefault("1s")
      .describe("The pause after each request. The NVD allows a key 50 in 30 seconds."),
  }),
});
