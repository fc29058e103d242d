import { api } from "../../../contract/api.ts";
import { openApiDocument } from "../../../contract/openapi.ts";
import type { Route } from "../../../contract/route.ts";
import type { Feature } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import { systemPages } from "./pages/mod.tsx";

/** Routes about the server itself. `mounted` tells which routes this server has. */
export function createSystem({ mounted }: { mounted(route: Route): boolean }): Feature {
  let document: ReturnType<typeof openApiDocument> | undefined;
  return {
    pages: systemPages,
    routes: [
      handle(api.health, () => ({ status: "ok" as const, bolt_id: "" })),
      handle(api.openApi, () => document ??= openApiDocument(mounted)),
    ],
  };
}
