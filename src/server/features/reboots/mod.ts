import { api } from "../../../contract/api.ts";
import { type Reboot, rebootWishNotice } from "../../../contract/reboots.ts";
import { timestamp } from "../../../lib/clock.ts";
import type { Feature } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import { rebootsPages } from "./pages/mod.tsx";
import { type Deps, RebootQueue } from "./queue.ts";
import type { Place } from "./store.ts";

export { rebootsMigrations } from "./store.ts";

/** Lets the hosts whose policy reboots them do so in turn. */
export function createReboots(deps: Deps): Feature {
  const { envoys, link } = deps;
  const queue = new RebootQueue(deps);
  link.onNotice(rebootWishNotice, ({ envoy }, { wish }) => queue.hear(envoy, wish));
  link.onDisconnect(({ envoy }) => queue.disconnected(envoy));
  envoys.onChange((envoy, { revokedAt }) => revokedAt && queue.leave(envoy));

  const view = ({ envoyId, wish: { id: _, ...wish }, askedAt, grantedAt }: Place): Reboot => ({
    envoy_id: envoyId,
    hostname: envoys.require(envoyId).hostname,
    ...wish,
    asked_at: timestamp(askedAt),
    granted_at: grantedAt === null ? null : timestamp(grantedAt),
  });
  return {
    pages: rebootsPages,
    routes: [
      handle(api.listReboots, () => ({ reboots: queue.list().map(view) })),
      handle(
        api.releaseReboot,
        ({ params, caller }) => view(queue.release(envoys.require(params.id), caller)),
      ),
    ],
  };
}
