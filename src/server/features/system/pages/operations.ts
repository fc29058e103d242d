/** Reads our own OpenAPI document. */
import type { z } from "zod/v4";

export type Schema = z.core.JSONSchema.JSONSchema;

interface Content {
  type: string;
  schema: Schema;
}

export interface Operation {
  id: string;
  method: string;
  path: string;
  summary: string;
  access: string;
  query: Schema | undefined;
  body: Content | undefined;
  response: Content & { status: string };
}

type Body = { content: Record<string, { schema: Schema }> };

interface Written {
  operationId: string;
  summary: string;
  "x-access": string;
  parameters: { name: string; in: string; required: boolean; schema: Schema }[];
  requestBody?: Body;
  responses: Record<string, Body>;
}

export function operationsOf(document: Record<string, unknown>): Operation[] {
  const paths = document.paths as Record<string, Record<string, Written>>;
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, written]) => {
      const inQuery = written.parameters.filter((parameter) => parameter.in === "query");
      const [status, response] = Object.entries(written.responses)[0]!;
      return {
        id: written.operationId,
        method: method.toUpperCase(),
        path,
        summary: written.summary,
        access: written["x-access"],
        query: inQuery.length === 0 ? undefined : {
          properties: Object.fromEntries(inQuery.map(({ name, schema }) => [name, schema])),
          required: inQuery.filter(({ required }) => required).map(({ name }) => name),
        },
        body: written.requestBody && contentOf(written.requestBody),
        response: { status, ...contentOf(response) },
      };
    })
  );
}

function contentOf({ content }: Body): Content {
  const [type, { schema }] = Object.entries(content)[0]!;
  return { type, schema };
}
