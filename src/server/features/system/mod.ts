import { api } from "../../../contract/api.ts";
import { openApiDocument } from "../../../contract/openapi.ts";
import type { Route } from "../../../contract/route.ts";
import type { Feature } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import { systemPages } from "./pages/mod.tsx";

interface Deps {
  /** Tells which routes this server has. */
  mounted(route: Route): boolean;
  boltId(): string;
}

/** Routes about the server itself. */
export function createSystem({ mounted, boltId }: Deps): Feature {
  let document: ReturnType<typeof openApiDocument> | undefined;
  return {
    pages: systemPages,
    routes: [
      handle(api.health, () => ({ status: "ok" as const, bolt_id: boltId() })),
      handle(api.openApi, () => document ??= openApiDocument(mounted)),
    ],
  };
}
