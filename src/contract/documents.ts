/** Documents that operators upload as evidence for controls. */
import { z } from "zod/v4";
import { queryFlag, sha256Hex, time } from "./fields.ts";
import { route } from "./route.ts";

export const controlName = z.strictObject({
  framework: z.string().min(1).max(100),
  control_id: z.string().min(1).max(100),
});

const link = z.object({ ...controlName.shape, linked_at: time, linked_by: z.string() });
export type DocumentLink = z.output<typeof link>;
const links = z.object({ links: z.array(link) });

const document = z.object({
  id: z.string(),
  doc_type: z.string().describe("A category of the uploader's choice"),
  filename: z.string(),
  mime_type: z.string(),
  size_bytes: z.int(),
  sha256: sha256Hex.describe("Of the content as it was uploaded"),
  uploaded_by: z.string(),
  uploaded_at: time,
  replaces_id: z.string().optional(),
  replaced_at: time.optional(),
  replaced_by_id: z.string().optional(),
  deleted_at: time.optional(),
  ...links.shape,
});
export type ComplianceDocument = z.output<typeof document>;

export const DOCUMENT_SHA_HEADER = "x-compliance-doc-sha256";

const FORM = { contentType: "multipart/form-data" };
const FIELDS = "The form has `file`, and may have `filename`, `mime_type`, `doc_type` and `links`.";

export const documentsApi = {
  uploadDocument: route({
    method: "POST",
    path: "/api/v1/compliance/docs",
    summary: `Upload a document. ${FIELDS}`,
    access: "compliance.docs.write",
    upload: FORM,
    response: document,
    status: 201,
  }),
  listDocuments: route({
    method: "GET",
    path: "/api/v1/compliance/docs",
    summary: "List the active documents, newest first",
    access: "compliance.read",
    query: z.object({
      framework: z.string().optional(),
      control_id: z.string().optional(),
      all: queryFlag.describe("Also the replaced and the deleted ones"),
    }),
    response: z.object({ docs: z.array(document) }),
  }),
  getDocument: route({
    method: "GET",
    path: "/api/v1/compliance/docs/{id}",
    summary: "Describe a document, even a replaced or deleted one",
    access: "compliance.read",
    response: document,
  }),
  downloadDocument: route({
    method: "GET",
    path: "/api/v1/compliance/docs/{id}/download",
    summary: "Download a document",
    access: "compliance.read",
    response: { contentType: "application/octet-stream" },
  }),
  replaceDocument: route({
    method: "PUT",
    path: "/api/v1/compliance/docs/{id}",
    summary:
      "Upload a new revision. It has a new id, and the old one's links unless `links` is given.",
    access: "compliance.docs.write",
    upload: FORM,
    response: document,
  }),
  deleteDocument: route({
    method: "DELETE",
    path: "/api/v1/compliance/docs/{id}",
    summary: "Take a document out of lists and evidence, and keep its content",
    access: "compliance.docs.write",
    response: document,
  }),
  purgeDocument: route({
    method: "POST",
    path: "/api/v1/compliance/docs/{id}/purge",
    summary: "Remove a document's content, description and links for good",
    access: "compliance.docs.purge",
    response: z.object({ id: z.string(), purged: z.literal(true) }),
  }),
  listDocumentLinks: route({
    method: "GET",
    path: "/api/v1/compliance/docs/{id}/links",
    summary: "List the controls that a document is evidence for",
    access: "compliance.read",
    response: links,
  }),
  linkDocument: route({
    method: "POST",
    path: "/api/v1/compliance/docs/{id}/links",
    summary: "Make a document evidence for a control. Doing so again changes nothing.",
    access: "compliance.docs.write",
    body: controlName,
    response: links,
  }),
  unlinkDocument: route({
    method: "DELETE",
    path: "/api/v1/compliance/docs/{id}/links/{framework}/{controlID}",
    summary: "Detach a document from a control",
    access: "compliance.docs.write",
    response: links,
  }),
};
