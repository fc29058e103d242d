import { byteSize, listOf, nonEmptyText, section } from "../../../lib/scalars.ts";

const lowerCase = nonEmptyText.transform((name) => name.toLowerCase());

export const complianceSettings = section({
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
