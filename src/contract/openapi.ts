import { z } from "zod/v4";
import { VERSION } from "../lib/version.ts";
import { api } from "./api.ts";
import { errorBody } from "./fields.ts";
import {
  describeAccess,
  isEvents,
  isMedia,
  type Media,
  parameterNames,
  type Route,
} from "./route.ts";

type Json = Record<string, unknown>;

/** The OpenAPI 3.1 document of the routes for which `mounted` holds. */
export function openApiDocument(
  mounted: (route: Route) => boolean = () => true,
): Json & { openapi: string } {
  const paths: Record<string, Json> = {};
  for (const [name, route] of Object.entries<Route>(api)) {
    if (!mounted(route)) continue;
    (paths[route.path] ??= {})[route.method.toLowerCase()] = operation(name, route);
  }
  return {
    openapi: "3.1.0",
    info: { title: "Muster", version: VERSION },
    servers: [{ url: "/" }],
    paths,
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      schemas: { Error: jsonSchema(errorBody, "output") },
    },
  };
}

function operation(name: string, route: Route): Json {
  const body = route.body ?? route.upload;
  const { access } = route;
  return {
    operationId: name,
    summary: route.summary,
    "x-access": describeAccess(access),
    security: access === "public" ? [] : [{ token: [] }, ...typeof access === "string" ? [] : [{}]],
    parameters: parameters(route),
    requestBody: body && { required: true, content: content(body, "input") },
    responses: {
      [route.status ?? 200]: {
        description: "Done",
        content: {
          ...content(route.response, "output"),
          ...route.ifAccepted && content(route.ifAccepted, "output"),
        },
      },
      "4XX": {
        description: "Refused",
        content: { "application/json": { schema: { $ref: "#/components/schemas/Error" } } },
      },
    },
  };
}

function parameters({ path, query }: Route): Json[] {
  return [
    ...parameterNames(path).map((name) => (
      { name, in: "path", required: true, schema: { type: "string" } }
    )),
    ...Object.entries<z.ZodType>(query?.shape ?? {}).map(([name, schema]) => ({
      name,
      in: "query",
      required: !schema.safeParse(undefined).success,
      schema: jsonSchema(schema, "input"),
    })),
  ];
}

function content(body: z.ZodType | Media, io: "input" | "output"): Json {
  if (isEvents(body)) {
    const events = { schema: { type: "string" }, "x-event-data": jsonSchema(body.event, io) };
    return { [body.contentType]: events };
  }
  return isMedia(body)
    ? { [body.contentType]: { schema: { type: "string", format: "binary" } } }
    : { "application/json": { schema: jsonSchema(body, io) } };
}

function jsonSchema(schema: z.ZodType, io: "input" | "output"): Json {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, {
    io,
    unrepresentable: "any",
    override: ({ jsonSchema }) => {
      // Later versions add fields to responses, and a generated client must not refuse them.
      if (io === "output" && jsonSchema.additionalProperties === false) {
        delete jsonSchema.additionalProperties;
      }
      if (jsonSchema.format === "date-time") delete jsonSchema.pattern;
    },
  });
  return rest;
}
