/** Live updates: a page is drawn again and again, and sent whenever it has changed. */
import { sleep } from "../../lib/timers.ts";
import { eventStream } from "../platform/http/streams.ts";
import { errorView } from "./error_view.tsx";
import type { Page, View } from "./page.ts";
import { type Call, guarded, renderContent } from "./respond.tsx";

/** One open page may take a twentieth of the server's time, however slow it is to draw. */
const REST_FACTOR = 20;
const LONGEST_REST_MS = 30_000;
const RETRY_MS = 5000;

/** `reload` is for what new content cannot mend: an ended session, or a newer server. */
type Update = { html: string; digest: string; liveMs?: number } | { reload: true };

export function followPage(call: Call, page: Page): Response {
  const [version, first] = (call.url.searchParams.get("_seen") ?? "").split(".");
  call.url.searchParams.delete("_seen");
  const drawn = (view: View): Update => ({ ...renderContent(view), liveMs: view.liveMs });
  // The caller is found anew each time, so a stream ends with its session and follows a new role.
  const look = (): Promise<Update> =>
    guarded<Update>(call, page.needs, {
      async allowed(visit): Promise<Update> {
        const view = await page.show(visit);
        return view instanceof Response ? { reload: true } : drawn(view);
      },
      signedOut: () => ({ reload: true }),
      failed: (visit, error) => drawn({ ...errorView(visit, error), liveMs: RETRY_MS }),
    });

  return eventStream(async function* (left): AsyncGenerator<(Update | { ready: true })[]> {
    if (version !== call.site.assets.version) return yield [{ reload: true }];
    yield [{ ready: true }];
    // The browser has just been sent this page, and is busy with it.
    await sleep(250, left);
    for (let seen = first; !left.aborted;) {
      const started = performance.now();
      const update = await look();
      const rest = Math.min((performance.now() - started) * REST_FACTOR, LONGEST_REST_MS);
      if ("reload" in update || !update.liveMs) return yield [update];
      if (update.digest !== seen) yield [update];
      seen = update.digest;
      await sleep(Math.max(update.liveMs, rest), left);
    }
  });
}
