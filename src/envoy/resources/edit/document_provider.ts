import { Buffer } from "node:buffer";
import type { DocumentType } from "../../../policy/resources/document.ts";
import { editBytes } from "./edit_file.ts";
import { type Provider, provider } from "../provider.ts";
import { editDocument } from "../../../lib/document/editor.ts";
import type { Syntax } from "../../../lib/document/syntax.ts";

/** The provider of a type that sets one value in a file of some format. */
export function documentProvider(type: DocumentType, syntax: Syntax): Provider {
  return provider(type, {
    watches: ({ path }) => [path],

    check: (attributes, host) =>
      editBytes(attributes, host, (bytes) => {
        const whole = Buffer.from(bytes).toString();
        if (!Buffer.from(whole).equals(bytes)) throw new Error("it is not UTF-8");
        const bom = whole.startsWith("\ufeff") ? "\ufeff" : "";
        const value = attributes.state === "absent" ? undefined : attributes.value ?? null;
        const edit = { path: attributes.key, value };
        return Buffer.from(bom + editDocument(syntax, whole.slice(bom.length), edit));
      }),
  });
}
