import { resolve } from "node:path";
import type { ComplianceDocument } from "../../../contract/documents.ts";
import { formatBytes } from "../../../lib/bytes.ts";
import { type Clock, timestamp } from "../../../lib/clock.ts";
import { MusterError } from "../../../lib/errors.ts";
import { clip } from "../../../lib/text.ts";
import { requireControl } from "../../../policy/compliance/catalog.ts";
import { controlKey, type ControlName } from "../../../policy/compliance/control_id.ts";
import type { TreeCompliance } from "../../../policy/compliance/load.ts";
import type { Actor } from "../../platform/caller.ts";
import type { Database, Tx } from "../../platform/database/database.ts";
import type { LocalStore } from "../../platform/secrets/local_store.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { SizeLimit } from "./form.ts";
import { type Content, SealedFiles } from "./sealed_files.ts";
import * as store from "./store.ts";

export interface ArchiveDeps {
  root: string;
  db: Database;
  /** What the tree in force says. */
  stated(): TreeCompliance;
  settings: Pick<Settings, "compliance">;
  clock: Clock;
}

const KEY_PURPOSE = "compliance.docs";

/** The documents, and every change to them. Each change commits with its audit entry. */
export class Archive {
  readonly #files: SealedFiles;
  readonly #settings: Settings["compliance"]["docs"];

  constructor(private readonly deps: ArchiveDeps, private readonly secrets: LocalStore) {
    this.#settings = deps.settings.compliance.docs;
    const folder = resolve(deps.root, this.#settings.docs_dir);
    this.#files = new SealedFiles(folder, () => secrets.deriveKey(KEY_PURPOSE));
  }

  require(id: string): ComplianceDocument {
    const found = store.findDocument(this.deps.db, id);
    if (found) return found;
    throw new MusterError("notFound", `there is no document "${clip(id, 64)}"`);
  }

  list(filter: Partial<ControlName> & { all?: boolean }): ComplianceDocument[] {
    const { control_id, all } = filter;
    const framework = filter.framework?.toLowerCase();
    const found = store.listDocuments(this.deps.db, { framework, all });
    // Links outlast a framework that leaves the tree, so only a name that finds nothing is checked.
    if (framework && found.length === 0) this.deps.stated().catalog.require(framework);
    return found.filter(({ links }) =>
      !control_id ||
      links.some((link) => isLink(link, { framework: framework ?? link.framework, control_id }))
    );
  }

  /** Throws a 503 while the secrets are locked. */
  content({ id, size_bytes }: ComplianceDocument): Content {
    return this.#files.content(id, size_bytes);
  }

  /** Stores the form of a request, as a new document or as the revision that `replaces` one. */
  async upload(request: Request, actor: Actor, replaces?: string): Promise<ComplianceDocument> {
    if (replaces) this.#requireActive(replaces);
    this.secrets.deriveKey(KEY_PURPOSE);
    const [{ readForm }, { acceptedType }] = await Promise.all([
      import("./form.ts"),
      import("./detect.ts"),
    ]);
    const form = await readForm(request, this.#files, this.#room());
    await using draft = form.draft;
    const { filename, mime_type: declared, doc_type, links } = form.fields;
    const allowed = this.#settings.allowed_types;
    const mime_type = await acceptedType(draft, { filename, declared, allowed });
    const { id, size: size_bytes, sha256 } = draft;
    const at = timestamp(this.deps.clock());
    try {
      return this.deps.db.write((tx) => {
        const before = replaces ? this.#requireActive(replaces) : undefined;
        const room = this.#room();
        if (size_bytes > room.bytes) throw room.refusal();
        store.insertDocument(tx, {
          id,
          doc_type: doc_type ?? before?.doc_type ?? "",
          filename,
          mime_type,
          size_bytes,
          sha256,
          uploaded_by: actor.name,
          uploaded_at: at,
        });
        if (before) store.markReplaced(tx, before.id, { id, at });
        const names = links?.map((name) => this.#resolve(name)) ??
          before?.links.map(({ framework, control_id }) => ({ framework, control_id })) ?? [];
        this.#attach(tx, { id, names, actor });
        const document = this.require(id);
        audit(tx, actor, before ? "replace" : "upload", document, {
          links: names,
          ...before && { replaces_id: before.id, replaces_sha256: before.sha256 },
        });
        draft.place();
        return document;
      });
    } catch (error) {
      this.#files.remove(id);
      throw error;
    }
  }

  delete(id: string, actor: Actor): ComplianceDocument {
    return this.deps.db.write((tx) => {
      const document = this.require(id);
      if (document.deleted_at) {
        throw new MusterError("conflict", `"${document.filename}" is already deleted`);
      }
      store.markDeleted(tx, id, timestamp(this.deps.clock()));
      audit(tx, actor, "delete", document);
      return this.require(id);
    });
  }

  purge(id: string, actor: Actor): void {
    this.deps.db.write((tx) => {
      const document = this.require(id);
      store.removeDocument(tx, document);
      audit(tx, actor, "purge", document);
      // Before the commit: a crash then leaves a row to purge again, and never an unlisted file.
      this.#files.remove(id);
    });
  }

  link(id: string, given: ControlName, actor: Actor): void {
    this.deps.db.write((tx) => {
      const [document, name] = [this.#requireActive(id), this.#resolve(given)];
      if (document.links.some((link) => isLink(link, name))) return;
      this.#attach(tx, { id, names: [name], actor });
      audit(tx, actor, "link", document, name);
    });
  }

  unlink(id: string, name: ControlName, actor: Actor): void {
    this.deps.db.write((tx) => {
      const document = this.require(id);
      const link = document.links.find((own) => isLink(own, name));
      if (!link) {
        const control = clip(`${name.framework} ${name.control_id}`, 200);
        throw new MusterError("notFound", `"${document.filename}" is not linked to ${control}`);
      }
      store.removeLink(tx, id, link);
      audit(tx, actor, "unlink", document, {
        framework: link.framework,
        control_id: link.control_id,
      });
    });
  }

  #requireActive(id: string): ComplianceDocument {
    const document = this.require(id);
    const { filename, deleted_at, replaced_at, replaced_by_id } = document;
    if (!deleted_at && !replaced_at) return document;
    throw new MusterError("conflict", `"${filename}" was ${deleted_at ? "deleted" : "replaced"}`, {
      hint: replaced_by_id && `Its next revision is ${replaced_by_id}.`,
    });
  }

  #resolve({ framework, control_id }: ControlName): ControlName {
    const found = this.deps.stated().catalog.require(framework);
    return { framework: found.slug, control_id: requireControl(found, control_id).id };
  }

  #attach(tx: Tx, { id, names, actor }: { id: string; names: ControlName[]; actor: Actor }): void {
    const by = { linked_at: timestamp(this.deps.clock()), linked_by: actor.name };
    for (const name of names) store.insertLink(tx, id, { ...name, ...by });
    const most = this.#settings.max_per_framework_bytes;
    for (const framework of new Set(names.map((name) => name.framework))) {
      if (store.bytesUsed(tx, framework) <= most) continue;
      throw tooLarge(`the documents of ${framework}`, most, "max_per_framework_bytes");
    }
  }

  /** The most that one more document may be. */
  #room(): SizeLimit {
    const { max_doc_bytes, max_total_bytes } = this.#settings;
    const left = max_total_bytes - store.bytesUsed(this.deps.db);
    return left < max_doc_bytes
      ? {
        bytes: left,
        refusal: () => tooLarge("all documents", max_total_bytes, "max_total_bytes"),
      }
      : {
        bytes: max_doc_bytes,
        refusal: () => tooLarge("a document", max_doc_bytes, "max_doc_bytes"),
      };
  }
}

function isLink(link: ControlName, { framework, control_id }: ControlName): boolean {
  return link.framework === framework.toLowerCase() &&
    controlKey(link.control_id) === controlKey(control_id);
}

function tooLarge(what: string, bytes: number, setting: string): MusterError {
  const message = `${what} may come to at most ${formatBytes(bytes)} (compliance.docs.${setting})`;
  return new MusterError("tooLarge", message);
}

function audit(
  tx: Tx,
  actor: Actor,
  change: string,
  { id, filename, sha256, size_bytes }: ComplianceDocument,
  more: object = {},
): void {
  const payload = { id, filename, sha256, size_bytes, ...more };
  tx.audit(actor, `compliance.doc.${change}`, filename, payload);
}
