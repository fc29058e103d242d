import chevrons from "lucide-static/icons/chevrons-up-down.svg" with { type: "text" };
import external from "lucide-static/icons/external-link.svg" with { type: "text" };
import menu from "lucide-static/icons/menu.svg" with { type: "text" };
import search from "lucide-static/icons/search.svg" with { type: "text" };
import { THEMES } from "../platform/settings/console.ts";
import { Icon } from "./components/marks.tsx";
import type { Html, NavEntry, Visit } from "./page.ts";
import { offeredLocales } from "./preferences.ts";
import { may, scope } from "./scope.ts";
import type { Site } from "./site.ts";
import { t } from "./words.ts";

export function Brand({ site }: { site: Site }): Html {
  return (
    <a class="brand" href="/">
      <img src={site.assets.href("logo")} alt="" />
      <span>{site.deps.settings.branding.org_name ?? "Muster"}</span>
    </a>
  );
}

export function Sidebar({ site, visit, theme }: { site: Site; visit: Visit; theme: string }): Html {
  return (
    <header class="sidebar">
      <div class="top">
        <Brand site={site} />
        <button
          type="button"
          class="quiet"
          data-toggles
          aria-expanded="false"
          aria-label={t("Menu")}
        >
          <Icon svg={menu} />
        </button>
      </div>
      <form class="find" action="/find" role="search" aria-label={t("Find a host")}>
        <Icon svg={search} />
        <input
          name="q"
          placeholder={t("Find a host")}
          aria-label={t("Find a host")}
          autocomplete="off"
        />
        <kbd aria-hidden="true">/</kbd>
      </form>
      <Navigation site={site} visit={visit} />
      <Person site={site} visit={visit} theme={theme} />
    </header>
  );
}

function Navigation({ site, visit: { url, grafana } }: { site: Site; visit: Visit }): Html {
  const entries = site.pages
    .flatMap(({ nav, path, needs }) => nav && may(needs) ? [{ ...nav, path }] : [])
    .sort((a, b) => a.order - b.order);
  if (grafana.url) {
    entries.push({
      group: "help",
      order: 0,
      label: () => "Grafana",
      icon: external,
      path: grafana.url,
    });
  }
  const current = entries
    .filter(({ path }) => url.pathname === path || url.pathname.startsWith(`${path}/`))
    .sort((a, b) => b.path.length - a.path.length)[0];
  const groups: Record<NavEntry["group"], string> = {
    fleet: t("Fleet"),
    change: t("Changes"),
    assurance: t("Assurance"),
    admin: t("Administration"),
    help: t("Reference"),
  };
  return (
    <nav aria-label={t("Main")}>
      {Object.entries(groups).map(([group, name]) => {
        const own = entries.filter((entry) => entry.group === group);
        return own.length > 0 && (
          <div role="group" aria-label={name}>
            <p aria-hidden="true">{name}</p>
            {own.map((entry) => (
              <a href={entry.path} aria-current={entry === current ? "true" : undefined}>
                <Icon svg={entry.icon} />
                {entry.label()}
              </a>
            ))}
          </div>
        );
      })}
    </nav>
  );
}

function Person(
  { site, visit: { caller }, theme }: { site: Site; visit: Visit; theme: string },
): Html {
  const themes = { light: t("Light"), dark: t("Dark"), auto: t("Auto") };
  return (
    <details class="person" data-menu>
      <summary>
        <span class="avatar" aria-hidden="true">{caller.name[0]}</span>
        <span class="who">
          <b>{caller.name}</b>
          <small>{caller.role}</small>
        </span>
        <Icon svg={chevrons} />
      </summary>
      <div class="menu">
        <form class="segments" method="post" action="/preferences" aria-label={t("Theme")}>
          {THEMES.map((own) => (
            <button type="submit" name="theme" value={own} aria-pressed={String(own === theme)}>
              {themes[own]}
            </button>
          ))}
        </form>
        <Languages site={site} />
        {caller.userId && <a href="/account">{t("Your account")}</a>}
        {caller.sessionId && (
          <form method="post" action="/logout">
            <button type="submit">{t("Sign out")}</button>
          </form>
        )}
      </div>
    </details>
  );
}

export function Languages({ site }: { site: Site }): Html | null {
  const offered = offeredLocales(site.deps.settings.i18n);
  const names = { en: "English", de: "Deutsch" };
  return offered.length < 2
    ? null
    : (
      <form class="segments" method="post" action="/preferences" aria-label={t("Language")}>
        {offered.map((own) => (
          <button
            type="submit"
            name="locale"
            value={own}
            lang={own}
            aria-pressed={String(own === scope().locale)}
          >
            {names[own]}
          </button>
        ))}
      </form>
    );
}
