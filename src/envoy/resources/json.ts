import { json } from "../../policy/resources/document.ts";
import { jsonSyntax } from "../../lib/document/json.ts";
import { documentProvider } from "./edit/document_provider.ts";

export const jsonProvider = documentProvider(json, jsonSyntax);
