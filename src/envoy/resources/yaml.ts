import { yaml } from "../../policy/resources/document.ts";
import { yamlSyntax } from "./document/yaml.ts";
import { documentProvider } from "./document/provider.ts";

export const yamlProvider = documentProvider(yaml, yamlSyntax);
