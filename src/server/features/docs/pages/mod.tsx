import { raw } from "hono/html";
import book from "lucide-static/icons/book-open.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import { MusterError } from "../../../../lib/errors.ts";
import {
  Card,
  Empty,
  type Html,
  imageType,
  INERT_HEADERS,
  type Pages,
  redirect,
  t,
  type View,
  type Visit,
} from "../../../console/mod.ts";
import { isPage, type Library } from "../library.ts";
import german from "./de.json" with { type: "json" };
import styles from "./docs.css" with { type: "text" };
import { renderMarkdown } from "./markdown.ts";

export function docsPages(library: Library): Pages {
  return {
    german,
    styles,
    pages: [{
      path: "/docs",
      needs: api.whoAmI,
      nav: { group: "help", order: 10, label: () => t("Documents"), icon: book },
      async show(): Promise<View | Response> {
        const pages = await library.list();
        const first = pages.find((name) => /^(readme|index)\.[^/]+$/i.test(name)) ?? pages[0];
        if (first) return redirect(hrefOf(first));
        const text = t(
          "Markdown files in the server's docs folder, or the one that paths.docs names, appear here. It is a good place for runbooks.",
        );
        return {
          title: t("Documents"),
          body: (
            <Card>
              <Empty icon={book} title={t("No documents yet")} text={text} />
            </Card>
          ),
        };
      },
    }, {
      path: "/docs/:name{.+}",
      needs: api.whoAmI,
      show: (visit) => showFile(library, visit),
    }],
  };
}

async function showFile(library: Library, { param }: Visit): Promise<View | Response> {
  const name = param("name");
  const type = imageType(name);
  if (type) {
    const headers = {
      ...INERT_HEADERS,
      "content-type": type,
      "cache-control": "private, no-cache",
    };
    return new Response(await library.read(name), { headers });
  }
  if (!isPage(name)) throw new MusterError("notFound", t("There is no page at this address."));
  const { title, html } = renderMarkdown(await library.read(name));
  return {
    title: title ?? labelOf(name),
    crumbs: [{ label: t("Documents"), href: "/docs" }],
    body: (
      <div class="library">
        <article class="card prose">{raw(html)}</article>
        <Contents pages={await library.list()} current={name} />
      </div>
    ),
  };
}

function Contents({ pages, current }: { pages: string[]; current: string }): Html {
  const folders = Map.groupBy(pages, (name) => name.slice(0, Math.max(0, name.lastIndexOf("/"))));
  return (
    <nav aria-label={t("Documents")}>
      {[...folders].map(([folder, names]) => [
        folder && <b>{folder}</b>,
        names.map((name) => (
          <a href={hrefOf(name)} aria-current={name === current ? "page" : undefined}>
            {labelOf(name)}
          </a>
        )),
      ])}
    </nav>
  );
}

function hrefOf(name: string): string {
  return `/docs/${name.split("/").map(encodeURIComponent).join("/")}`;
}

function labelOf(name: string): string {
  const words = name.replace(/^.*\/|\.\w+$/g, "").replace(/[-_]/g, " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}
