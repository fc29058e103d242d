import type { IncomingMessage } from "node:http";
import { json, text } from "node:stream/consumers";
import type { z } from "zod/v4";
import { errorBody } from "../contract/fields.ts";
import {
  isEvents,
  isMedia,
  type Media,
  parameterNames,
  type ParamsOf,
  type QueryOf,
  type ResponseOf,
  type Route,
} from "../contract/route.ts";
import { MusterError } from "../lib/errors.ts";
import { clip } from "../lib/text.ts";
import { readEvents } from "./events.ts";
import { type Connection, exchange } from "./transport.ts";

/** A body that is streamed. A form has a `contentType` of its own, which names its boundary. */
export type Upload = AsyncIterable<Uint8Array> & { contentType?: string };

/** A route's path parameters, query and body fields, together in one object. */
export type InputOf<R extends Route> =
  & ParamsOf<R>
  & Partial<QueryOf<R>>
  & (R["body"] extends z.ZodType ? z.input<R["body"]> : unknown)
  & (R["upload"] extends Media ? { upload: Upload } : unknown)
  & { signal?: AbortSignal };

/** Calls a route. A refusal is thrown with the server's status, message and hint. */
export async function call<R extends Route>(
  connection: Connection,
  route: R,
  input: InputOf<R>,
): Promise<ResponseOf<R>> {
  const { upload, signal, ...fields } = input as Record<string, unknown> & {
    upload?: Upload;
    signal?: AbortSignal;
  };
  const take = (name: string): unknown => {
    const value = fields[name];
    delete fields[name];
    return value;
  };
  let path = route.path;
  for (const name of parameterNames(path)) {
    path = path.replace(`{${name}}`, encodeURIComponent(String(take(name))));
  }
  const query = new URLSearchParams();
  for (const name of Object.keys(route.query?.shape ?? {})) {
    for (const value of [take(name) ?? []].flat()) query.append(name, String(value));
  }

  const contentType = route.body
    ? "application/json"
    : upload?.contentType ?? route.upload?.contentType;
  const response = await exchange(connection, {
    method: route.method,
    path: query.size > 0 ? `${path}?${query}` : path,
    headers: {
      ...contentType && { "content-type": contentType },
      ...isEvents(route.response) && { accept: route.response.contentType },
    },
    body: route.body ? JSON.stringify(fields) : upload,
    signal,
  });
  if (response.statusCode! >= 300) throw await refusal(response);
  if (isEvents(route.response)) return readEvents(response) as ResponseOf<R>;
  return (isMedia(route.response) ? toResponse(response) : await json(response)) as ResponseOf<R>;
}

export function toResponse(response: IncomingMessage): Response {
  const headers = Object.entries(response.headers).map(([name, value]) => [name, String(value)]);
  return new Response(ReadableStream.from(response), { status: response.statusCode, headers });
}

export async function refusal(response: IncomingMessage): Promise<MusterError> {
  const status = response.statusCode!;
  const body = await text(response);
  try {
    const { message, hint, ...fields } = errorBody.parse(JSON.parse(body));
    return new MusterError(status, message, { hint, fields });
  } catch {
    return new MusterError(status, `the server answered ${status}: ${clip(body.trim(), 200)}`);
  }
}
