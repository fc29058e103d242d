import type { ResponseOf, Route } from "../contract/route.ts";
import { call, type InputOf } from "./call.ts";
import type { Connection } from "./transport.ts";

type Method<R extends Route> = Record<never, never> extends InputOf<R>
  ? (input?: InputOf<R>) => Promise<ResponseOf<R>>
  : (input: InputOf<R>) => Promise<ResponseOf<R>>;

export type Routes = Record<string, Route>;

/** One method for each of some routes. */
export type Methods<Api extends Routes> = { [Name in keyof Api]: Method<Api[Name]> };

export function methodsFor<Api extends Routes>(routes: Api, connection: Connection): Methods<Api> {
  const methods = Object.entries<Route>(routes).map(([name, route]) => [
    name,
    (input: InputOf<Route> = {}) => call(connection, route, input),
  ]);
  return Object.fromEntries(methods) as Methods<Api>;
}
