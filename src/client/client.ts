import { api } from "../contract/api.ts";
import type { ResponseOf, Route } from "../contract/route.ts";
import { call, type InputOf } from "./call.ts";
import type { Connection } from "./transport.ts";

type Method<R extends Route> = Record<never, never> extends InputOf<R>
  ? (input?: InputOf<R>) => Promise<ResponseOf<R>>
  : (input: InputOf<R>) => Promise<ResponseOf<R>>;

/** One method for each route of the contract. */
export type Client = { [Name in keyof typeof api]: Method<typeof api[Name]> };

export function createClient(connection: Connection): Client {
  const methods = Object.entries<Route>(api).map(([name, route]) => [
    name,
    (input: InputOf<Route> = {}) => call(connection, route, input),
  ]);
  return Object.fromEntries(methods) as Client;
}
