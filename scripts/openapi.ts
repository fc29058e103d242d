/** Prints the OpenAPI document, with every optional feature mounted. */
import { openApiDocument } from "../src/contract/openapi.ts";

console.log(JSON.stringify(openApiDocument(), null, 2));
