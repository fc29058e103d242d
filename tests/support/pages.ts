import { text } from "node:stream/consumers";
import { exchange } from "../../src/client/transport.ts";

/** Asks for a page, or with `form` posts one, with a visitor's cookies and no script. */
export async function fetchPage(server, { cookies }, path, { form, headers } = {}) {
  const response = await exchange({ ...server.connection, token: undefined, cookies }, {
    method: form ? "POST" : "GET",
    path,
    headers: { accept: "text/html", ...headers },
    body: form && String(new URLSearchParams(form)),
  });
  return { status: response.statusCode, headers: response.headers, html: await text(response) };
}

/** Follows every link that starts with `under` from the front page, and gives each page by its address. */
export async function crawl(server, visitor, under = "/") {
  const pages = new Map([["/", undefined]]);
  // One address of each shape is enough: its path, with the names in its query.
  const shapes = new Set();
  for (const path of pages.keys()) {
    const page = await fetchPage(server, visitor, path);
    pages.set(path, page);
    const links = [...page.html.matchAll(/<a [^>]*href="(\/[^"]*)/g)]
      .map(([, href]) => href.replaceAll("&amp;", "&").replaceAll("&#39;", "'").split("#")[0]);
    for (const link of [...links, page.headers.location ?? []].flat()) {
      const { pathname, searchParams } = new URL(link, server.url);
      const shape = `${pathname} ${[...searchParams.keys()].slice(0, 1)}`;
      if (
        link !== "/" && link.startsWith(under) && !link.startsWith("/api/") && !shapes.has(shape)
      ) {
        pages.set(link, undefined);
      }
      shapes.add(shape);
    }
  }
  return pages;
}
