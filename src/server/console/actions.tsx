/** From a posted form to its response: JSON for the console's script, and otherwise a page. */
import { clip } from "../../lib/text.ts";
import { setCookie } from "../platform/http/cookies.ts";
import { refuseCrossSite } from "../platform/http/cross_site.ts";
import { Card } from "./components/layout.tsx";
import { Modal } from "./components/forms.tsx";
import { errorText, errorView } from "./error_view.tsx";
import { Form } from "./form.ts";
import { ownPath, redirect, withQuery } from "./links.ts";
import type { Action } from "./page.ts";
import { type Call, documentResponse, guarded, NOTICE_COOKIE, PAGE_HEADERS } from "./respond.tsx";

export function answerAction(call: Call, action: Action): Promise<Response> {
  const { site, arrival: { request }, url } = call;
  const scripted = request.headers.get("accept") === "application/json";
  // Only its path counts: behind a proxy, the browser knows this server by another name.
  const referer = URL.parse(request.headers.get("referer") ?? "");
  const from = ownPath(referer && referer.pathname + referer.search, url);
  const json = (body: object, status = 200): Response =>
    Response.json(body, { status, headers: PAGE_HEADERS });
  const go = (to: string): Response => scripted ? json({ go: to }) : redirect(to);

  return guarded(call, action.needs, {
    async allowed(visit): Promise<Response> {
      refuseCrossSite(request);
      const outcome = await action.act(visit, await Form.read(request));
      if ("ask" in outcome) return scripted ? json(outcome) : redirect(from);
      if ("show" in outcome) {
        const { title, show } = outcome;
        if (!scripted) return documentResponse(site, visit, { title, body: <Card>{show}</Card> });
        const inline = request.headers.has("x-muster-inline");
        return json({
          html: String(inline ? <div>{show}</div> : <Modal title={title} wide>{show}</Modal>),
        });
      }
      if (outcome.notice) {
        setCookie(visit, NOTICE_COOKIE, { value: clip(outcome.notice, 300), seconds: 60 });
      }
      return go(outcome.go ?? from);
    },
    signedOut: () => go(withQuery("/login", { next: from })),
    failed: (visit, error) =>
      scripted
        ? json({ error: errorText(error) }, error.status)
        : documentResponse(site, visit, errorView(visit, error)),
  });
}
