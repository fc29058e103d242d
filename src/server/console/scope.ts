/** What any component may ask about the visit that it is drawn for. */
import { AsyncLocalStorage } from "node:async_hooks";
import type { Route } from "../../contract/route.ts";
import type { Locale } from "../platform/settings/console.ts";

export interface Scope {
  locale: Locale;
  /** By the English text. */
  translations: ReadonlyMap<string, string>;
  now: number;
  may(route: Route): boolean;
}

const storage = new AsyncLocalStorage<Scope>();

export function within<T>(scope: Scope, work: () => T): T {
  return storage.run(scope, work);
}

export function scope(): Scope {
  return storage.getStore()!;
}

/** Whether the visitor may call a route. Pages hide what they may not. */
export function may(route: Route): boolean {
  return scope().may(route);
}
