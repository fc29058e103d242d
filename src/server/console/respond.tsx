/** From a request for a page to its response. */
import type { Route } from "../../contract/route.ts";
import { sha256 } from "../../lib/digest.ts";
import { MusterError, STATUS } from "../../lib/errors.ts";
import { forbidden } from "../platform/http/access.ts";
import { compressed } from "../platform/http/compress.ts";
import { clearCookie, readCookie } from "../platform/http/cookies.ts";
import type { Arrival } from "../platform/http/handler.ts";
import { errorView } from "./error_view.tsx";
import { redirect, withQuery } from "./links.ts";
import type { Page, View, Visit } from "./page.ts";
import { may } from "./scope.ts";
import { Content, Document } from "./shell.tsx";
import type { Site } from "./site.ts";
import { t } from "./words.ts";

/** A request, and the page's parameters in it. */
export interface Call {
  site: Site;
  arrival: Arrival;
  url: URL;
  params: Record<string, string>;
}

/** Carries what an action has to say to the page that follows it. */
export const NOTICE_COOKIE = "__Host-muster_notice";

export const PAGE_HEADERS = {
  "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; " +
    "img-src 'self'; font-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; " +
    "frame-ancestors 'none'",
  "cross-origin-opener-policy": "same-origin",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "cache-control": "no-store",
};

interface Endings<T> {
  allowed(visit: Visit): Promise<T>;
  signedOut(): T;
  failed(visit: Visit, error: MusterError): T;
}

/** Finds who is calling, and ends in one of three ways, by whether they may call `needs`. */
export async function guarded<T>(call: Call, needs: Route, endings: Endings<T>): Promise<T> {
  const { site, arrival, url } = call;
  let known = arrival;
  try {
    const caller = site.deps.authenticate(arrival);
    if (caller) known = { ...arrival, caller };
    return await site.visit(known, call, (visit) => {
      if (may(needs)) return endings.allowed(visit);
      if (!caller) return endings.signedOut();
      if (!site.has(needs)) {
        throw new MusterError("notFound", t("This server has that turned off."));
      }
      const { access } = needs;
      throw forbidden(caller, typeof access === "object" ? access.or! : access as "admin");
    });
  } catch (error) {
    if (!(error instanceof MusterError)) {
      const stack = error instanceof Error ? error.stack : error;
      site.deps.log.error("a page failed", { path: url.pathname, error: stack });
    }
    return site.visit(known, call, (visit) =>
      endings.failed(
        visit,
        error instanceof MusterError
          ? error
          : new MusterError(STATUS.internal, t("The server failed. Its log has the cause.")),
      ));
  }
}

export function answerPage(call: Call, page: Page): Promise<Response> {
  return guarded(call, page.needs, {
    async allowed(visit): Promise<Response> {
      const view = await page.show(visit);
      return view instanceof Response ? view : documentResponse(call.site, visit, view);
    },
    signedOut(): Response {
      const next = call.url.pathname + call.url.search;
      return redirect(withQuery("/login", { next: next === "/" ? "" : next }));
    },
    failed: (visit, error) => documentResponse(call.site, visit, errorView(visit, error)),
  });
}

/** The part of a page that live updates replace, and what tells one state of it from another. */
export function renderContent(view: View): { html: string; digest: string } {
  const html = String(<Content view={view} />);
  return { html, digest: sha256(html).slice(0, 16) };
}

export function documentResponse(site: Site, visit: Visit, view: View): Response {
  const notice = readCookie(visit.request, NOTICE_COOKIE);
  if (notice) clearCookie(visit, NOTICE_COOKIE);
  const html = <Document {...{ site, visit, view, notice }} content={renderContent(view)} />;
  const policy = PAGE_HEADERS["content-security-policy"]
    .replace("img-src 'self'", (own) => view.drawsImages ? `${own} data:` : own);
  return compressed(visit.request, `<!doctype html>${html}`, {
    status: view.status ?? 200,
    headers: {
      ...PAGE_HEADERS,
      "content-security-policy": policy,
      "content-type": "text/html; charset=utf-8",
    },
  });
}
