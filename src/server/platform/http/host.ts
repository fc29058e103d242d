import { type Address, plainIp } from "../../../lib/address.ts";
import { SECOND } from "../../../lib/duration.ts";
import { settlesWithin, sleep } from "../../../lib/timers.ts";
import { listenOn } from "../listen.ts";
import type { Identity } from "../pki/identity.ts";
import type { Router } from "./router.ts";

export interface HttpHost {
  port: number;
  /** Until this is called, requests wait. */
  serve(router: Router): void;
  /** Has new requests wait for the next `serve`, and gives those under way a while to finish. */
  pause(): Promise<void>;
  /** Shows new connections the identity as it now is. */
  present(): Promise<void>;
  /** Stops listening, and gives requests under way a while to finish. */
  close(): Promise<void>;
}

const DRAIN_MS = 10 * SECOND;

export async function listenHttp(address: Address, identity: Identity): Promise<HttpHost> {
  let router = Promise.withResolvers<Router>();
  const active = new Set<Promise<Response>>();
  const listen = (port: number): Promise<Deno.HttpServer<Deno.NetAddr>> =>
    listenOn(address, "server.api_listen", (hostname) =>
      Deno.serve(
        { hostname, port, cert: identity.cert, key: identity.key, onListen: () => {} },
        async (request, { remoteAddr }) => {
          const route = await router.promise;
          const response = Promise.try(route, request, plainIp(remoteAddr.hostname));
          active.add(response);
          return response.finally(() => active.delete(response));
        },
      ));
  let server = await listen(address.port);
  const { port } = server.addr;
  const drain = (): Promise<boolean> => settlesWithin(Promise.allSettled(active), DRAIN_MS);
  return {
    port,
    serve: (next) => router.resolve(next),
    async pause(): Promise<void> {
      router = Promise.withResolvers();
      await drain();
    },
    async present(): Promise<void> {
      // A listener cannot change its certificate. The old one finishes what it has begun.
      server.shutdown().catch(() => {});
      for (let attempt = 1;; attempt++, await sleep(5)) {
        try {
          return void (server = await listen(port));
        } catch (error) {
          if (attempt === 1000) throw error;
        }
      }
    },
    async close(): Promise<void> {
      const closed = server.shutdown();
      await drain();
      // Not for long: a client may hold a connection open, or read a download slowly.
      await settlesWithin(closed, SECOND);
    },
  };
}
