import { Hono } from "hono";
import { api } from "../../contract/api.ts";
import { MusterError } from "../../lib/errors.ts";
import { arrive } from "../platform/http/access.ts";
import { withCookies } from "../platform/http/cookies.ts";
import type { Fallback } from "../platform/http/router.ts";
import { answerAction } from "./actions.tsx";
import { followPage } from "./live.ts";
import type { Page } from "./page.ts";
import { savePreferences } from "./preferences.ts";
import { answerPage, type Call } from "./respond.tsx";
import { type ConsoleDeps, Site } from "./site.ts";
import { t } from "./words.ts";

const MISSING: Page = {
  path: "*",
  needs: api.whoAmI,
  show(): never {
    throw new MusterError("notFound", t("There is no page at this address."));
  },
};

/** The web console. It answers what no route of the API does. */
export function createConsole(deps: ConsoleDeps): Fallback {
  const site = new Site(deps);
  const app = new Hono<{ Bindings: { source: string } }>({ strict: false });
  const mount = (
    method: string,
    path: string,
    answer: (call: Call) => Response | Promise<Response>,
  ): unknown =>
    app.on(method, path, async ({ req, env }) => {
      const arrival = arrive(req.raw, env.source);
      const call = { site, arrival, url: new URL(req.url), params: req.param() };
      return withCookies(await answer(call), arrival);
    });
  // `/tasks/new` must be tried before `/tasks/:id`, whichever was declared first.
  const literalFirst = <T extends { path: string }>(list: T[]): T[] =>
    list.toSorted((a, b) => a.path.split(":").length - b.path.split(":").length);

  for (const page of literalFirst(site.pages)) {
    mount("GET", page.path, (call) => {
      const live = call.arrival.request.headers.get("accept") === "text/event-stream";
      return live ? followPage(call, page) : answerPage(call, page);
    });
  }
  const actions = [savePreferences, ...site.features.flatMap((own) => own.actions ?? [])];
  for (const action of literalFirst(actions)) {
    mount("POST", action.path, (call) => answerAction(call, action));
  }
  const isKnown = (method: string, path: string): boolean =>
    app.router.match(method === "HEAD" ? "GET" : method, path.replace(/(.)\/$/, "$1"))[0].length >
      0;

  return (request, source) => {
    const url = new URL(request.url);
    if (url.pathname.startsWith("/assets/")) return site.assets.respond(url.pathname);
    if (isKnown(request.method, url.pathname)) return app.fetch(request, { source });
    // A program that asks for something unknown gets the API's own 404.
    const browsing = request.method === "GET" && !url.pathname.startsWith("/api/") &&
      request.headers.get("accept")?.includes("text/html");
    if (browsing) {
      return answerPage({ site, arrival: arrive(request, source), url, params: {} }, MISSING);
    }
  };
}
