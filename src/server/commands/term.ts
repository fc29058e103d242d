import { api } from "../../contract/api.ts";
import { MusterError } from "../../lib/errors.ts";
import { untilAborted } from "../../lib/shutdown.ts";
import { type App, createApp, MIGRATIONS, type Platform } from "../app.ts";
import type { Database } from "../platform/database/database.ts";
import { openDatabase } from "../platform/database/open.ts";
import { failCall, type GrpcHost } from "../platform/grpc_host.ts";
import type { HttpHost } from "../platform/http/host.ts";
import type { Router } from "../platform/http/router.ts";
import { takeOver } from "../platform/inheritance.ts";
import { keepIdentityFresh } from "../platform/pki/renewal.ts";

interface Listeners {
  http: HttpHost;
  grpc: GrpcHost;
  /** Has both show the identity as it now is. */
  present(): Promise<void>;
  /** Called when requests are being answered. */
  opened(): void;
}

/** Serves the folder as it now is, until the server stops or must open it anew. */
export async function serveTerm(
  platform: Omit<Platform, "db">,
  { http, grpc, present, opened }: Listeners,
): Promise<"stopped" | "changed"> {
  const { root, peering: { state, stopping }, clock, log } = platform;
  using db = openDatabase(platform, { migrations: MIGRATIONS, clock, log });
  const app = await createApp({ ...platform, db });
  const { link, peers, features } = app;
  const drained = new AbortController();
  const ending = AbortSignal.any([stopping, peers.over]);
  if (state.now.role === "primary") takeOver(root, db, features);

  const sure = Promise.withResolvers<void>();
  const alone = platform.peering.contacts.length === 0;
  if (!alone) http.serve(routerOf(app, sure.promise, drained.signal));
  if (state.now.role === "primary") await peers.meet(stopping);
  const leads = state.now.role === "primary" && !ending.aborted;
  const background = Promise.all([
    keepIdentityFresh({ ...platform, setup: platform, present }, ending),
    ...(leads ? features : [peers]).map(({ run }) => run?.(drained.signal)),
  ]);
  if (leads) {
    grpc.serve({
      connect: link.connect.bind(link),
      fetchContent: link.fetchContent.bind(link),
      tunnel: link.tunnel.bind(link),
    });
  } else standBy(app, db, grpc);
  sure.resolve();
  if (alone) http.serve(app.router);
  opened();

  await Promise.race([untilAborted(ending), background.then(() => untilAborted(ending))]);
  const stopped = stopping.aborted;
  if (stopped) log.info("shutting down");
  await (stopped ? http.close() : http.pause());
  link.close();
  if (stopped) await grpc.close();
  drained.abort();
  await background;
  return stopped ? "stopped" : "changed";
}

/** Turns envoys away, and refuses whatever would be audited, since the next pull would erase that. */
function standBy({ peers }: App, db: Database, grpc: GrpcHost): void {
  db.beforeAudit = (eventType) => {
    if (!eventType.startsWith("auth.")) throw peers.refusal();
  };
  const turnAway = (call: Parameters<typeof failCall>[0]): void =>
    failCall(call, new MusterError("unavailable", "that server is a standby"));
  grpc.serve({ connect: turnAway, fetchContent: turnAway, tunnel: turnAway });
}

/**
 * Until the server is `sure` of its role it answers only its peers, which may be waiting for the
 * same. Streams of events end with the term, and browsers open them again.
 */
function routerOf({ router }: App, sure: Promise<void>, ended: AbortSignal): Router {
  return async (request, source) => {
    if (!request.url.endsWith(api.greetPeer.path)) await sure;
    const response = await router(request, source);
    if (response.headers.get("content-type") !== "text/event-stream") return response;
    const { readable, writable } = new TransformStream();
    response.body!.pipeTo(writable, { signal: ended, preventAbort: true })
      .catch(() => writable.close().catch(() => {}));
    return new Response(readable, response);
  };
}
