import type { Client } from "../../../client/client.ts";
import { api } from "../../../contract/api.ts";
import { isMedia, parameterNames, type Route } from "../../../contract/route.ts";
import { MusterError } from "../../../lib/errors.ts";
import { admit } from "./access.ts";
import type { Arrival, Handler } from "./handler.ts";
import { checkBody, checkQuery } from "./input.ts";

type Input = Record<string, unknown>;

/**
 * The REST client without the wire. Each call passes its route's access rule and schemas as the
 * caller of `arrival`, so it can do exactly what a request of theirs could.
 */
export function localClient(handlers: ReadonlyMap<Route, Handler>, arrival: Arrival): Client {
  const { caller } = arrival;
  const call = async (route: Route, input: Input): Promise<unknown> => {
    const handler = handlers.get(route);
    if (!handler) throw new MusterError("notFound", `this server has no route ${route.path}`);
    const admitted = admit(handler, arrival, () => caller.role && caller);
    const inPath = parameterNames(route.path);
    const inQuery = Object.keys(route.query?.shape ?? {});
    const search = inQuery.flatMap((name) =>
      [input[name] ?? []].flat().map((value) => [name, String(value)])
    );
    const body = Object.entries(input).filter(([name, value]) =>
      value !== undefined && !inPath.includes(name) && !inQuery.includes(name)
    );
    const answer = await handler.respond({
      ...admitted,
      params: Object.fromEntries(inPath.map((name) => [name, String(input[name])])),
      query: checkQuery(route, new URLSearchParams(search)),
      body: checkBody(route, Object.fromEntries(body)),
      upload: ReadableStream.from<Uint8Array>([]),
    });
    return answer instanceof Response && !isMedia(route.response) ? answer.json() : answer;
  };
  const methods = Object.entries<Route>(api)
    .map(([name, route]) => [name, (input: Input = {}) => call(route, input)]);
  return Object.fromEntries(methods) as Client;
}
