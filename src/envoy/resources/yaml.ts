import { yaml } from "../../policy/resources/document.ts";
import { yamlSyntax } from "../../lib/document/yaml.ts";
import { documentProvider } from "./edit/document_provider.ts";

export const yamlProvider = documentProvider(yaml, yamlSyntax);
