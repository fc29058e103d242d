import { MusterError } from "../../../lib/errors.ts";

/**
 * Refuses a change that a browser makes for another site's page. Browsers say where a request
 * comes from in headers that no page can set, so this needs no token in forms, and it also covers
 * signing in and the callers that a proxy names. Other programs send neither header.
 */
export function refuseCrossSite({ method, headers, url }: Request): void {
  if (method === "GET" || method === "HEAD") return;
  const [site, origin] = [headers.get("sec-fetch-site"), headers.get("origin")];
  const ours = site
    ? site === "same-origin" || site === "none"
    : origin === null || URL.parse(origin)?.host === new URL(url).host;
  if (ours) return;
  throw new MusterError("forbidden", "another site's page cannot make changes here");
}
