import { ROUTE_INDEX } from "../contract/gen/route_index.ts";
import type { Route } from "../contract/route.ts";
import { call, type InputOf } from "./call.ts";
import type { Client } from "./client.ts";
import type { Connection } from "./transport.ts";

/** A client that builds a route's schemas when it is called. Building them all takes 100 ms. */
export function lazyClient(connection: Connection): Client {
  const methods = ROUTE_INDEX.flatMap(({ names, load }) =>
    names.map((name) => [
      name,
      async (input: InputOf<Route> = {}) => call(connection, (await load())[name]!, input),
    ])
  );
  return Object.fromEntries(methods);
}
