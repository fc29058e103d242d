/** Making addresses in which what people and hosts have named stays text. */

type Query = Record<string, string | number | readonly string[] | undefined>;

/** A path with each value encoded: path`/envoys/${hostname}`. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map((value) => encodeURIComponent(`${value}`.toWellFormed())));
}

export function hostPath(hostname: string, tab?: string): string {
  return tab ? path`/envoys/${hostname}/${tab}` : path`/envoys/${hostname}`;
}

/** A path, or the address of the page being shown, with its query changed. Empty values go. */
export function withQuery(base: string | URL, changes: Query): string {
  const url = new URL(base, "https://console");
  for (const [name, value] of Object.entries(changes)) {
    url.searchParams.delete(name);
    for (const item of [value ?? []].flat()) url.searchParams.append(name, String(item));
  }
  const kept = new URLSearchParams([...url.searchParams].filter(([, value]) => value !== ""));
  return kept.size > 0 ? `${url.pathname}?${kept}` : url.pathname;
}

/** An address from outside, if it is one of ours, and otherwise the front page. */
export function ownPath(address: string | null | undefined, own: URL): string {
  const url = URL.parse(address ?? "/", own.origin);
  // A path that starts with two slashes would name another host.
  return url?.origin === own.origin ? url.pathname.replace(/^\/+/, "/") + url.search : "/";
}

export function redirect(location: string): Response {
  return new Response(null, { status: 303, headers: { location, "cache-control": "no-store" } });
}
