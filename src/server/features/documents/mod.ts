import { api } from "../../../contract/api.ts";
import { type ComplianceDocument, DOCUMENT_SHA_HEADER } from "../../../contract/documents.ts";
import { MusterError } from "../../../lib/errors.ts";
import type { Feature } from "../../platform/feature.ts";
import { download } from "../../platform/http/download.ts";
import { handle } from "../../platform/http/handler.ts";
import type { SecretBackend } from "../../platform/secrets/backend.ts";
import { LocalStore } from "../../platform/secrets/local_store.ts";
import { Archive, type ArchiveDeps } from "./archive.ts";
import { documentsPages } from "./pages/mod.tsx";

export { UploadDialog } from "./pages/upload.tsx";
export { documentsMigrations } from "./store.ts";

export interface Documents extends Feature {
  /** The active documents that are linked to a framework. There are none on another backend. */
  linkedTo(framework: string): ComplianceDocument[];
  /** A document's content. It throws before giving anything if that cannot be begun. */
  open(document: ComplianceDocument): Promise<AsyncGenerator<Uint8Array>>;
}

/** Documents that are evidence for controls, encrypted under a key from the local secrets. */
export function createDocuments(deps: ArchiveDeps & { secretBackend: SecretBackend }): Documents {
  const { secretBackend } = deps;
  const local = secretBackend instanceof LocalStore ? new Archive(deps, secretBackend) : undefined;
  const archive = (): Archive => {
    if (local) return local;
    throw new MusterError("unavailable", 'compliance documents need "secrets.backend: local"');
  };
  const open: Documents["open"] = async (document) => {
    const content = archive().content(document);
    await Array.fromAsync(content.read(0, 1));
    return content.read();
  };
  const linksOf = (id: string): Pick<ComplianceDocument, "links"> => (
    { links: archive().require(id).links }
  );
  return {
    linkedTo: (framework) => local?.list({ framework }) ?? [],
    open,
    pages: documentsPages,
    keeps: [{ path: deps.settings.compliance.docs.docs_dir, setting: "compliance.docs.docs_dir" }],
    routes: [
      handle(api.uploadDocument, ({ request, caller }) => archive().upload(request, caller)),
      handle(api.listDocuments, ({ query }) => ({ docs: archive().list(query) })),
      handle(api.getDocument, ({ params }) => archive().require(params.id)),
      handle(api.downloadDocument, async ({ params }) => {
        const document = archive().require(params.id);
        const { filename, mime_type: type, sha256, size_bytes } = document;
        const headers = { [DOCUMENT_SHA_HEADER]: sha256, "content-length": String(size_bytes) };
        return download(ReadableStream.from(await open(document)), { filename, type, headers });
      }),
      handle(
        api.replaceDocument,
        ({ request, caller, params }) => archive().upload(request, caller, params.id),
      ),
      handle(api.deleteDocument, ({ params, caller }) => archive().delete(params.id, caller)),
      handle(api.purgeDocument, ({ params: { id }, caller }) => {
        archive().purge(id, caller);
        return { id, purged: true as const };
      }),
      handle(api.listDocumentLinks, ({ params }) => linksOf(params.id)),
      handle(api.linkDocument, ({ params, body, caller }) => {
        archive().link(params.id, body, caller);
        return linksOf(params.id);
      }),
      handle(api.unlinkDocument, ({ params: { id, framework, controlID }, caller }) => {
        archive().unlink(id, { framework, control_id: controlID }, caller);
        return linksOf(id);
      }),
    ],
  };
}
