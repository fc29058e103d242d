/** A person's theme and language, which their browser keeps. */
import { DAY, SECOND } from "../../lib/duration.ts";
import { readCookie, setCookie } from "../platform/http/cookies.ts";
import { type I18nSettings, type Locale, THEMES } from "../platform/settings/console.ts";
import { api } from "../../contract/api.ts";
import type { Action, Outcome } from "./page.ts";

const COOKIES = { theme: "muster_theme", locale: "muster_locale" };

export function offeredLocales(i18n: I18nSettings): Locale[] {
  return [...new Set([i18n.default_locale, ...i18n.enabled ? i18n.supported_locales : []])];
}

/** By the cookie, then by `Accept-Language`, and otherwise the default. */
export function chooseLocale(request: Request, i18n: I18nSettings): Locale {
  const accepted = (request.headers.get("accept-language") ?? "").split(",", 32)
    .map((entry) => ({
      language: /[a-z]+/.exec(entry.toLowerCase())?.[0],
      weight: Number(/;\s*q=([\d.]+)/i.exec(entry)?.[1] ?? 1),
    }))
    .filter(({ weight }) => weight > 0)
    .sort((a, b) => b.weight - a.weight);
  const offered = offeredLocales(i18n);
  return [readCookie(request, COOKIES.locale), ...accepted.map(({ language }) => language)]
    .flatMap((wanted) => offered.filter((locale) => locale === wanted))[0] ?? i18n.default_locale;
}

export function chooseTheme(request: Request, usual: string): string {
  return THEMES.find((theme) => theme === readCookie(request, COOKIES.theme)) ?? usual;
}

export const savePreferences: Action = {
  path: "/preferences",
  needs: api.health,
  act(visit, form): Outcome {
    for (const [field, cookie] of Object.entries(COOKIES)) {
      const value = form.text(field).slice(0, 16);
      if (value) setCookie(visit, cookie, { value, seconds: 365 * DAY / SECOND });
    }
    return {};
  },
};
