import { api } from "../../../contract/api.ts";
import { DELIVERY_STATES } from "../../../contract/swarm.ts";
import type { Payload, PayloadStatus, Recipient } from "../../../contract/swarm_filecast.ts";
import { timestamp, timestampOrNull } from "../../../lib/clock.ts";
import { MINUTE, parseDuration, SECOND } from "../../../lib/duration.ts";
import { compareText, listSome } from "../../../lib/text.ts";
import { Bell, sleep } from "../../../lib/timers.ts";
import type { Feature } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import { Casts, type Deps } from "./casts.ts";
import { filecastPages } from "./pages/mod.tsx";
import type { Cast } from "./store.ts";

export { filecastMigrations } from "./store.ts";

/** Sends a file to a target. The server gives out about one copy, and the envoys do the rest. */
export function createFilecast(deps: Deps): Feature {
  const { envoys, targets, swarm: { gates }, log } = deps;
  const casts = new Casts(deps);
  const newcomer = new Bell();
  envoys.onAdd(() => newcomer.ring());
  envoys.onChange((_envoy, changes) => "tags" in changes && newcomer.ring());

  const recipientsOf = ({ recipients }: Cast): Recipient[] =>
    [...recipients].flatMap(([envoy_id, { state, bytes, dest, error, unreachable }]) => {
      const { hostname, connected, revokedAt } = envoys.require(envoy_id);
      const own = { envoy_id, hostname, connected, state, bytes, dest, error };
      return revokedAt === null ? { ...own, unreachable_peers: unreachable } : [];
    });
  const summary = (cast: Cast): Payload => {
    const { sha256, name, size, target, dest, created_by, created_at, revoked_at } =
      cast.distribution;
    const all = recipientsOf(cast);
    const counts = DELIVERY_STATES.map((
      state,
    ) => [state, all.filter((own) => own.state === state).length]);
    return {
      ...{ sha256, name, size, target, dest, created_by },
      created_at: timestamp(created_at),
      revoked: revoked_at !== null,
      revoked_at: timestampOrNull(revoked_at),
      total: all.length,
      counts: Object.fromEntries(counts),
    };
  };
  const status = (cast: Cast): PayloadStatus => ({
    ...summary(cast),
    envoys: recipientsOf(cast).sort((a, b) => compareText(a.hostname, b.hostname)),
  });
  const brokenness = (cast: Cast): (PayloadStatus & { reasons: string[] })[] => {
    const whole = status(cast);
    const owed = whole.envoys.filter(({ state }) => state !== "complete");
    const kinds: [string, Recipient[]][] = [
      ["it has failed on", owed.filter(({ state }) => state === "failed")],
      ["it waits for these to connect:", owed.filter(({ connected }) => !connected)],
      ["some peers cannot be reached from", owed.filter((own) => own.unreachable_peers > 0)],
    ];
    const reasons = kinds.filter(([, who]) => who.length > 0)
      .map(([what, who]) => `${what} ${listSome(who.map(({ hostname }) => hostname))}`);
    if (owed.length > 0 && !casts.blobs.has(cast.distribution.chunks_sha256)) {
      reasons.push("the server no longer has its copy, so only peers can send it");
    }
    const troubled = new Set(kinds.flatMap(([, who]) => who));
    return reasons.length > 0 ? [{ ...whole, envoys: [...troubled], reasons }] : [];
  };

  return {
    pages: filecastPages,
    async run(signal): Promise<void> {
      // Traits change with no bell.
      for (; !signal.aborted; await newcomer.wait(MINUTE, signal)) {
        await casts.catchUp().catch((error) => log.error("could not match payloads", { error }));
        await sleep(SECOND / 2, signal);
      }
    },
    routes: [
      handle(api.listPayloads, ({ query: { revoked, json } }) => ({
        payloads: casts.all().map(summary).filter((own) => revoked || !own.revoked)
          .map((own) => json ? own : { ...own, sha256: own.sha256.slice(0, 12) }),
      })),
      handle(api.matchPayloadTarget, async ({ query }) => {
        const matched = (await targets.select(query.target)).map((envoy) => (
          { envoy_id: envoy.id, hostname: envoy.hostname, enabled: gates.admits(envoy, "filecast") }
        ));
        return { count: matched.filter(({ enabled }) => enabled).length, envoys: matched };
      }),
      handle(api.payloadStatus, ({ params }) => status(casts.require(params.sha256))),
      handle(api.brokenPayloads, () => ({
        payloads: casts.all().filter((own) => own.distribution.revoked_at === null).flatMap(
          brokenness,
        ),
      })),
      handle(
        api.distributePayload,
        async ({ query, upload, caller }) => summary(await casts.distribute(query, upload, caller)),
      ),
      handle(
        api.revokePayload,
        ({ params, caller }) => summary(casts.revoke(casts.require(params.sha256), caller)),
      ),
      handle(api.purgePayloads, ({ query, caller }) => ({
        purged: casts.purge(parseDuration(query.older_than ?? "0")!, caller),
      })),
    ],
  };
}
