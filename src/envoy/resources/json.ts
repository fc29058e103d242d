import { json } from "../../policy/resources/document.ts";
import { jsonSyntax } from "./document/json.ts";
import { documentProvider } from "./document/provider.ts";

export const jsonProvider = documentProvider(json, jsonSyntax);
