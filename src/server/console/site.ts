import { roleMeets } from "../../contract/permissions.ts";
import type { Route } from "../../contract/route.ts";
import type { Clock } from "../../lib/clock.ts";
import type { Log } from "../../lib/log.ts";
import type { Authenticate } from "../platform/http/access.ts";
import type { Arrival, Handler } from "../platform/http/handler.ts";
import { localClient } from "../platform/http/local_client.ts";
import type { Settings } from "../platform/settings/schema.ts";
import { Assets } from "./assets.ts";
import german from "./de.json" with { type: "json" };
import type { Page, Pages, Parts, Visit } from "./page.ts";
import { chooseLocale } from "./preferences.ts";
import { within } from "./scope.ts";

export interface ConsoleDeps {
  root: string;
  features: { pages?: Pages }[];
  handlers: readonly Handler[];
  authenticate: Authenticate;
  settings: Pick<Settings, "branding" | "grafana" | "i18n">;
  clock: Clock;
  log: Log;
}

/** All the features' pages, and what they are shown with. */
export class Site {
  readonly assets: Assets;
  readonly features: Pages[];
  readonly pages: Page[];
  readonly #handlers: Map<Route, Handler>;
  readonly #german: Map<string, string>;

  constructor(readonly deps: ConsoleDeps) {
    this.features = deps.features.flatMap(({ pages }) => pages ?? []);
    this.pages = this.features.flatMap(({ pages }) => pages ?? []);
    this.assets = new Assets(this.features, deps.root, deps.settings.branding);
    this.#handlers = new Map(deps.handlers.map((handler) => [handler.route, handler]));
    this.#german = new Map(
      [{ german }, ...this.features].flatMap((own) => Object.entries(own.german)),
    );
  }

  has(route: Route): boolean {
    return this.#handlers.has(route);
  }

  /** Does `work` for a visitor, in their language and with their permissions. */
  visit<T>(
    arrival: Arrival,
    { url, params }: { url: URL; params: Record<string, string> },
    work: (visit: Visit) => T,
  ): T {
    const { settings, clock } = this.deps;
    const { role } = arrival.caller;
    const may = (route: Route): boolean => {
      const needed = typeof route.access === "string" ? route.access : route.access.or;
      return this.has(route) &&
        (needed === "public" || Boolean(role && needed && roleMeets(role, needed)));
    };
    const visit: Visit = {
      ...arrival,
      url,
      param: (name) => params[name] ?? "",
      query: (name) => url.searchParams.get(name)?.trim() || undefined,
      api: localClient(this.#handlers, arrival),
      parts: <Kind extends keyof Parts>(kind: Kind) =>
        this.features
          .flatMap((own): { needs: Route; order?: number }[] => own[kind] ?? [])
          .filter(({ needs }) => may(needs))
          .sort((a, b) => (a.order ?? 0) - (b.order ?? 0)) as Parts[Kind],
      grafana: settings.grafana,
    };
    const locale = chooseLocale(arrival.request, settings.i18n);
    const translations = locale === "de" ? this.#german : new Map();
    return within({ locale, translations, now: clock(), may }, () => work(visit));
  }
}
