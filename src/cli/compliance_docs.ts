import { basename } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import type { Upload } from "../client/call.ts";
import { formWithFile } from "../client/multipart.ts";
import type { ComplianceDocument, DocumentLink } from "../contract/documents.ts";
import { formatBytes } from "../lib/bytes.ts";
import { MusterError, unlessMissing } from "../lib/errors.ts";
import { confirm } from "../lib/prompts.ts";
import { print, printFacts, printTable, remark } from "../lib/terminal.ts";
import { listSome } from "../lib/text.ts";
import { server, show, verb } from "./define.ts";
import { OUTPUT_OPTION, save } from "./saving.ts";

type ControlName = Pick<DocumentLink, "framework" | "control_id">;

interface UploadOptions {
  link?: ControlName[];
  name?: string;
  type?: string;
  mimeType?: string;
}

export function addDocumentCommands(compliance: Command): void {
  const noun = compliance.command("docs").description("Keep documents as evidence for controls");

  verb(noun, "list", { does: "List documents", isDefault: true, example: "--framework soc2" })
    .option("--framework <slug>", "only those linked to this framework")
    .option("--control <id>", "only those linked to this control")
    .option("--all", "also the replaced and the deleted ones")
    .action(async ({ json, control: control_id, ...filter }) =>
      show(
        { json },
        await (await server()).listDocuments({ ...filter, control_id }),
        ({ docs }) => {
          if (docs.length === 0) return remark("There is no such document.");
          printTable(
            ["ID", "NAME", "TYPE", "SIZE", "STATE", "CONTROLS"],
            docs.map((own) => [
              own.id,
              own.filename,
              own.doc_type,
              formatBytes(own.size_bytes),
              own.deleted_at ? "deleted" : own.replaced_at ? "replaced" : "active",
              listSome(own.links.map(nameOf), 3),
            ]),
          );
        },
      )
    );

  verb(noun, "show <id>", { does: "Describe a document", example: "ID" })
    .action(async (id: string, options) =>
      show(options, await (await server()).getDocument({ id }), printDocument)
    );

  withUploadOptions(verb(noun, "upload <file>", {
    does: "Upload a document",
    example: "policy.pdf --type policy --link soc2:CC1.1 --link nist-800-53:ac-1",
  })).action(async (file: string, options) => {
    const upload = formOf(file, options);
    show(options, await (await server()).uploadDocument({ upload }), printDocument);
  });

  withUploadOptions(verb(noun, "replace <id> <file>", {
    does: "Upload a new revision, which keeps the links unless --link is given",
    example: "ID policy.pdf",
  })).action(async (id: string, file: string, options) => {
    const upload = formOf(file, options);
    show(options, await (await server()).replaceDocument({ id, upload }), printDocument);
  });

  verb(noun, "download <id>", { does: "Download a document", example: "ID" })
    .option(...OUTPUT_OPTION)
    .action(async (id: string, options) =>
      save(await (await server()).downloadDocument({ id }), options)
    );

  verb(noun, "delete <id>", { does: "Stop using a document, and keep its content", example: "ID" })
    .action(async (id: string, options) =>
      show(options, await (await server()).deleteDocument({ id }), ({ filename }) => {
        print(`Deleted ${filename}. Its content stays until it is purged.`);
      })
    );

  verb(noun, "purge <id>", { does: "Remove a document for good", example: "ID --yes" })
    .option("-y, --yes", "do not ask")
    .action(async (id: string, options) => {
      await confirm(`Remove the document ${id} for good?`, options);
      show(options, await (await server()).purgeDocument({ id }), () => print(`Purged ${id}.`));
    });

  verb(noun, "links <id>", { does: "List a document's controls", example: "ID" })
    .action(async (id: string, options) =>
      show(options, await (await server()).listDocumentLinks({ id }), printLinks)
    );

  verb(noun, "link <id> <framework> <control>", {
    does: "Make a document evidence for a control",
    example: "ID soc2 CC1.1",
  }).action(async (id: string, framework: string, control_id: string, options) =>
    show(options, await (await server()).linkDocument({ id, framework, control_id }), printLinks)
  );

  verb(noun, "unlink <id> <framework> <control>", {
    does: "Detach a document from a control",
    example: "ID soc2 CC1.1",
  }).action(async (id: string, framework: string, controlID: string, options) =>
    show(options, await (await server()).unlinkDocument({ id, framework, controlID }), printLinks)
  );
}

function withUploadOptions(command: Command): Command {
  const addLink = (text: string, earlier: ControlName[] = []): ControlName[] => {
    const [, framework, control_id] = /^([^:]+):(.+)$/.exec(text) ?? [];
    if (framework && control_id) return [...earlier, { framework, control_id }];
    throw new InvalidArgumentError("Give FRAMEWORK:CONTROL, such as soc2:CC1.1.");
  };
  return command
    .option("--link <framework:control>", "a control that it is evidence for; repeat it", addLink)
    .option("--type <category>", "a category of your choice, such as policy")
    .option("--name <filename>", "the name to keep it under (default: the file's)")
    .option("--mime-type <type>", "refuse it unless its content is of this type");
}

function formOf(path: string, { link, name, type, mimeType }: UploadOptions): Upload {
  if (unlessMissing(() => Deno.statSync(path))?.isDirectory !== false) {
    throw new MusterError("notFound", `there is no file ${path}`);
  }
  const links = link && JSON.stringify(link);
  const fields = { filename: name ?? basename(path), doc_type: type, mime_type: mimeType, links };
  return formWithFile(fields, Deno.openSync(path).readable);
}

function nameOf({ framework, control_id }: ControlName): string {
  return `${framework}:${control_id}`;
}

function printDocument(own: ComplianceDocument): void {
  printFacts({
    "Id": own.id,
    "Name": own.filename,
    "Type": own.doc_type,
    "Content": `${own.mime_type}, ${formatBytes(own.size_bytes)}`,
    "SHA-256": own.sha256,
    "Uploaded": `${own.uploaded_at} by ${own.uploaded_by}`,
    "Replaces": own.replaces_id,
    "Replaced": own.replaced_at &&
      `${own.replaced_at} by ${own.replaced_by_id ?? "one since purged"}`,
    "Deleted": own.deleted_at,
    "Controls": own.links.map(nameOf).join(", ") || "none",
  });
}

function printLinks({ links }: { links: DocumentLink[] }): void {
  if (links.length === 0) return remark("It is linked to no control.");
  printTable(
    ["FRAMEWORK", "CONTROL", "LINKED", "BY"],
    links.map((own) => [own.framework, own.control_id, own.linked_at, own.linked_by]),
  );
}
