/** The frame around every page. */
import { raw } from "hono/html";
import { Icon } from "./components/marks.tsx";
import check from "lucide-static/icons/circle-check.svg" with { type: "text" };
import type { Html, View, Visit } from "./page.ts";
import { chooseTheme } from "./preferences.ts";
import { scope } from "./scope.ts";
import { Brand, Languages, Sidebar } from "./sidebar.tsx";
import type { Site } from "./site.ts";
import { t } from "./words.ts";

interface DocumentProps {
  site: Site;
  visit: Visit;
  view: View;
  content: { html: string; digest: string };
  notice: string | undefined;
}

export function Document({ site, visit, view, content, notice }: DocumentProps): Html {
  const { assets, deps: { settings: { branding } } } = site;
  const theme = chooseTheme(visit.request, branding.theme);
  const main = (
    <main id="main" data-live={view.liveMs && `${assets.version}.${content.digest}`}>
      {raw(content.html)}
    </main>
  );
  return (
    <html lang={scope().locale} data-theme={theme}>
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{`${view.title} · ${branding.org_name ?? "Muster"}`}</title>
        <link rel="icon" href={assets.href("favicon")} />
        <link rel="stylesheet" href={assets.href("console.css")} />
        <script type="module" src={assets.href("console.js")}></script>
      </head>
      <body
        class={view.bare ? "bare" : "framed"}
        data-unreachable={t(
          "The server did not answer. Check whether it took effect before you try again.",
        )}
      >
        {view.bare
          ? (
            <>
              <header>
                <Brand site={site} />
              </header>
              {main}
              <footer>
                <Languages site={site} />
              </footer>
            </>
          )
          : (
            <>
              <a class="skip" href="#main">{t("Skip to the content")}</a>
              <Sidebar site={site} visit={visit} theme={theme} />
              {main}
            </>
          )}
        <div class="toasts" role="status">
          {notice && (
            <p class="toast passing">
              <Icon svg={check} />
              {notice}
            </p>
          )}
          <p class="toast" id="offline" hidden>
            <i class="dot warn pulse" />
            {t("Not up to date: reconnecting to the server…")}
          </p>
        </div>
      </body>
    </html>
  );
}

export function Content({ view }: { view: View }): Html {
  const { title, crumbs, badge, about, actions, tabs, body } = view;
  return (
    <>
      <div class="heading">
        <div>
          {crumbs && (
            <nav class="crumbs" aria-label={t("Pages above this one")}>
              {crumbs.map(({ label, href }) => <a href={href}>{label}</a>)}
            </nav>
          )}
          <div class="title">
            <h1>{title}</h1>
            {badge}
          </div>
          {about && <p class="about">{about}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </div>
      {tabs && (
        <nav class="tabs" aria-label={t("Parts of this page")}>
          {tabs.map(({ label, href, current }) => (
            <a href={href} aria-current={current ? "page" : undefined}>{label}</a>
          ))}
        </nav>
      )}
      <div class="stack">{body}</div>
    </>
  );
}
