import { Buffer } from "node:buffer";
import { z } from "zod/v4";
import type { Route } from "../../../contract/route.ts";
import { formatBytes, MIB } from "../../../lib/bytes.ts";
import { describeError, MusterError } from "../../../lib/errors.ts";
import { nestsDeeperThan } from "../../../lib/json_depth.ts";
import { checkSchema, unwrapSchema } from "../../../lib/schema_issues.ts";
import { listSome } from "../../../lib/text.ts";

const DEFAULT_BODY_LIMIT = MIB;
const NESTING_LIMIT = 64;

/** A request's query, checked against its route. An empty value counts as not given. */
export function checkQuery(route: Route, search: URLSearchParams): unknown {
  if (!route.query) return undefined;
  const given = Object.entries<z.ZodType>(route.query.shape).flatMap(([name, schema]) => {
    const values = search.getAll(name).filter((value) => value !== "");
    if (values.length === 0) return [];
    return [[name, unwrapSchema(schema) instanceof z.ZodArray ? values : values.at(-1)]];
  });
  return checked(route.query, Object.fromEntries(given), "the query");
}

/** A request's JSON body, checked against its route. No body at all counts as `{}`. */
export async function readBody(route: Route, request: Request): Promise<unknown> {
  if (!route.body) return undefined;
  const bytes = Buffer.concat(await Array.fromAsync(limitedBody(route, request)));
  const text = new TextDecoder().decode(bytes);
  if (nestsDeeperThan(text, NESTING_LIMIT)) {
    throw new MusterError("invalid", `the body may be nested at most ${NESTING_LIMIT} deep`);
  }
  return checkBody(route, text.trim() === "" ? {} : parseJson(text));
}

export function checkBody(route: Route, body: unknown): unknown {
  return route.body && checked(route.body, body, "the body");
}

/** A request's bytes, up to its route's limit. A declared excess is refused before any is read. */
export async function* limitedBody(
  route: Pick<Route, "bodyLimit">,
  request: Request,
): AsyncGenerator<Uint8Array> {
  const limit = route.bodyLimit ?? DEFAULT_BODY_LIMIT;
  const refuseIfOver = (size: number): void => {
    if (size <= limit) return;
    throw new MusterError("tooLarge", `the body may be at most ${formatBytes(limit)}`);
  };
  refuseIfOver(Number(request.headers.get("content-length") ?? 0));
  let size = 0;
  for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
    refuseIfOver(size += chunk.length);
    yield chunk;
  }
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new MusterError("invalid", `the body is not valid JSON: ${describeError(error)}`);
  }
}

function checked(schema: z.ZodType, input: unknown, subject: string): unknown {
  const result = checkSchema(schema, input, subject);
  if (result.ok) return result.value;
  throw new MusterError("invalid", listSome(result.issues.map(({ message }) => message)));
}
