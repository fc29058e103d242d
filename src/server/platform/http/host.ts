import { type Address, plainIp } from "../../../lib/address.ts";
import { SECOND } from "../../../lib/duration.ts";
import { settlesWithin } from "../../../lib/timers.ts";
import { listenOn } from "../listen.ts";
import type { Identity } from "../pki/identity.ts";
import type { Router } from "./router.ts";

export interface HttpHost {
  port: number;
  /** Until this is called, requests wait. */
  serve(router: Router): void;
  /** Stops listening, and gives requests under way a while to finish. */
  close(): Promise<void>;
}

const DRAIN_MS = 10 * SECOND;

export async function listenHttp(address: Address, identity: Identity): Promise<HttpHost> {
  const router = Promise.withResolvers<Router>();
  const active = new Set<Promise<Response>>();
  const server = await listenOn(address, "server.api_listen", (hostname) =>
    Deno.serve(
      { hostname, port: address.port, cert: identity.cert, key: identity.key, onListen: () => {} },
      (request, { remoteAddr }) => {
        const source = plainIp(remoteAddr.hostname);
        const response = router.promise.then((route) => route(request, source));
        active.add(response);
        return response.finally(() => active.delete(response));
      },
    ));
  return {
    port: server.addr.port,
    serve: router.resolve,
    async close(): Promise<void> {
      const closed = server.shutdown();
      await settlesWithin(Promise.allSettled(active), DRAIN_MS);
      // Not for long: a client may hold a connection open, or read a download slowly.
      await settlesWithin(closed, SECOND);
    },
  };
}
