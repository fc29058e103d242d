import { api } from "../../../../contract/api.ts";
import { z } from "zod/v4";
import { MusterError } from "../../../../lib/errors.ts";
import { ownPath, type Page, redirect, t } from "../../../console/mod.ts";
import { clearCookie, readCookie, setCookie } from "../../../platform/http/cookies.ts";
import type { Arrival } from "../../../platform/http/handler.ts";
import { type Claims, oidcAttempt, type OidcProvider } from "../oidc.ts";

export interface OidcSignIn {
  provider: OidcProvider;
  signIn(claims: Claims, arrival: Arrival): void;
}

/** The attempt lives in the browser, so only the browser that began it can finish it. */
const COOKIE = "__Host-muster_oidc";
const ATTEMPT_SECONDS = 600;
const pending = oidcAttempt.extend({ next: z.string() });

export function oidcPages({ provider, signIn }: OidcSignIn): Page[] {
  return [{
    path: "/auth/start",
    needs: api.login,
    async show(visit): Promise<Response> {
      const { url, attempt } = await provider.begin();
      const value = JSON.stringify({
        ...attempt,
        next: ownPath(visit.query("next"), visit.url).slice(0, 1000),
      });
      setCookie(visit, COOKIE, { value, seconds: ATTEMPT_SECONDS });
      return redirect(url.href);
    },
  }, {
    path: provider.redirectUrl.pathname,
    needs: api.login,
    async show(visit): Promise<Response> {
      const attempt = readAttempt(visit.request);
      clearCookie(visit, COOKIE);
      signIn(await provider.finish(visit.url.search, attempt), visit);
      return redirect(ownPath(attempt.next, visit.url));
    },
  }];
}

function readAttempt(request: Request): z.output<typeof pending> {
  try {
    return pending.parse(JSON.parse(readCookie(request, COOKIE) ?? ""));
  } catch {
    throw new MusterError(
      "unauthenticated",
      t("This sign-in took too long, or began in another browser or at another address."),
    );
  }
}
