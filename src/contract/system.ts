import { z } from "zod/v4";
import { route } from "./route.ts";

export const systemApi = {
  health: route({
    method: "GET",
    path: "/healthz",
    summary: "Say that the server is up",
    access: "public",
    response: z.object({ status: z.literal("ok"), bolt_id: z.string() }),
  }),
  metrics: route({
    method: "GET",
    path: "/metrics",
    summary: "Give metrics in Prometheus's text format",
    access: "fleet.read",
    response: { contentType: "text/plain; version=0.0.4; charset=utf-8" },
  }),
  openApi: route({
    method: "GET",
    path: "/api/v1/openapi.json",
    summary: "Describe this API",
    access: "auth",
    response: z.looseObject({ openapi: z.string() }),
  }),
};
