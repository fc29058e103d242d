import type {
  BodyOf,
  ParamsOf,
  QueryOf,
  ResponseOf,
  Route,
  SpecialAccess,
} from "../../../contract/route.ts";
import type { Caller } from "../caller.ts";

/** What is known of a request before its body is read. */
export interface Arrival {
  request: Request;
  caller: Caller;
  /** The bearer token, whatever it may be a token for. */
  bearer: string | undefined;
  /** `Set-Cookie` values for the response, which `setCookie` adds to. */
  cookies: string[];
}

/** A request that has passed its route's access rule and schemas. */
export interface Context<R extends Route> extends Arrival {
  params: ParamsOf<R>;
  query: QueryOf<R>;
  body: BodyOf<R>;
  /** The body of a route that takes an upload. It throws on passing the route's limit. */
  upload: AsyncIterable<Uint8Array>;
}

/** Judges the way in that a route's {@link SpecialAccess} names. It may throw a better refusal. */
export type Admits = (arrival: Arrival) => boolean;

export interface Handler {
  route: Route;
  respond(context: Context<Route>): unknown;
  admits?: Admits;
  /** Hears of each signed-in caller whose role is not enough. */
  forbade?(caller: Caller, refusal: Error): void;
}

/** Gives a route its behaviour. One with special access does not compile without its judge. */
export function handle<R extends Route>(
  route: R,
  respond: (context: Context<R>) => ResponseOf<R> | Response | Promise<ResponseOf<R> | Response>,
  ...[admits]: R["access"] extends SpecialAccess ? [Admits] : []
): Handler {
  return { route, respond: respond as Handler["respond"], admits };
}
