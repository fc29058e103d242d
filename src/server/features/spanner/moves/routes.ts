/** What an admin has a bolt do with its envoys. Any bolt takes the request, and passes it on. */
import { api } from "../../../../contract/api.ts";
import type { Move } from "../../../../contract/spanner.ts";
import { HOUR } from "../../../../lib/duration.ts";
import { hasStatus, MusterError, STATUS } from "../../../../lib/errors.ts";
import { count, listSome } from "../../../../lib/text.ts";
import type { Actor } from "../../../platform/caller.ts";
import type { Database } from "../../../platform/database/database.ts";
import { handle, type Handler } from "../../../platform/http/handler.ts";
import type { Envoy, Registry } from "../../envoys/mod.ts";
import { actorAt, type Channel } from "../channel.ts";
import type { Gossip } from "../gossip/gossip.ts";
import type { Membership } from "../roster/membership.ts";
import type { Bolt } from "../roster/roster.ts";
import type { MoveBook } from "./book.ts";
import type { Departures } from "./departures.ts";

interface Deps {
  db: Database;
  envoys: Registry;
  membership: Membership;
  channel: Channel;
  gossip: Gossip;
  book: MoveBook;
  departures: Departures;
}

/** One envoy or all, to a bolt's key or by pattern. */
interface Sending {
  envoy_id?: string;
  to?: string;
  leave: boolean;
}

export function moveRoutes(deps: Deps): Handler[] {
  const { db, envoys, membership, channel, gossip } = deps;
  const audit = (actor: Actor, type: string, summary: string, payload?: object): void =>
    db.write((tx) => tx.audit(actor, `spanner.${type}`, summary, payload));

  const push = (actor: Actor, reference?: string): { status: "requested"; count: number } =>
    db.write((tx) => {
      const chosen = reference ? [envoys.requireActive(reference)] : envoys.active();
      envoys.requestUpdate(tx, chosen);
      const summary = reference
        ? chosen[0]!.hostname
        : `this bolt's ${count(chosen.length, "envoy")}`;
      tx.audit(actor, "envoy.update", summary);
      return { status: "requested", count: chosen.length };
    });

  const send = async (from: Bolt, sending: Sending, caller: Actor): Promise<Move[]> => {
    if (sending.to === from.pubkey) {
      throw new MusterError("invalid", `${from.bolt_id} cannot take its own envoys`);
    }
    const { moves } = from === membership.live
      ? { moves: await sendOwn(deps, sending, { actor: caller }) }
      : await channel.ask(from, api.sendOwnEnvoys, {
        ...sending,
        actor: caller.name,
        withinMs: HOUR,
      });
    // So that what this bolt shows next has them in their new places.
    const touched = new Set([from.bolt_id, ...moves.map(({ to_bolt_id }) => to_bolt_id)]);
    await Promise.all(
      membership.others.filter(({ bolt_id }) => touched.has(bolt_id))
        .map((bolt) => gossip.refresh(bolt)),
    );
    return moves;
  };
  const keyOf = (reference: string | undefined): string | undefined =>
    reference && membership.require(reference).pubkey;

  return [
    channel.serve(api.pushOwnEnvoys, (request, from) => {
      const { actor, envoy_id } = request.body;
      return push(actorAt(from, request, actor), envoy_id);
    }),
    channel.serve(api.sendOwnEnvoys, async (request, from) => {
      const actor = actorAt(from, request, request.body.actor);
      return { moves: await sendOwn(deps, request.body, { actor, asker: from }) };
    }),

    handle(api.pushBolt, async ({ params, body: { envoy_id }, caller }) => {
      const bolt = membership.require(params.id);
      const { bolt_id } = bolt;
      const pushed = bolt === membership.live
        ? push(caller, envoy_id)
        : await channel.ask(bolt, api.pushOwnEnvoys, { actor: caller.name, envoy_id });
      audit(caller, "bolt.push", `${count(pushed.count, "envoy")} of ${bolt_id}`, { envoy_id });
      return { ...pushed, bolt_id };
    }),

    handle(api.reassignEnvoy, async ({ body: { envoy_id, from_bolt_id, to_bolt_id }, caller }) => {
      const sending = { envoy_id, to: keyOf(to_bolt_id), leave: false };
      const move = (await send(membership.require(from_bolt_id), sending, caller))[0]!;
      if (move.status === "refused") {
        throw new MusterError("conflict", `${move.hostname} was not moved: ${move.reason}`);
      }
      const summary = `${move.hostname} from ${move.from_bolt_id} to ${move.to_bolt_id}`;
      audit(caller, "reassign", summary, { envoy_id: move.envoy_id, status: move.status });
      return move;
    }),

    handle(api.drainBolt, async ({ params, body, caller }) => {
      const bolt = membership.require(params.id);
      const moves = await send(bolt, { to: keyOf(body.to_bolt_id), leave: false }, caller);
      audit(caller, "bolt.drain", `${bolt.bolt_id}: ${tally(moves)}`);
      return { moves };
    }),

    handle(api.removeBolt, async ({ params, body: { to_bolt_id, force }, caller }) => {
      const bolt = membership.require(params.id);
      const { bolt_id, pubkey } = bolt;
      const others = membership.others;
      if (others.length === 0) throw new MusterError("conflict", `${bolt_id} is the only bolt`);
      const moves = force ? [] : await send(bolt, { to: keyOf(to_bolt_id), leave: true }, caller)
        .catch((error) => Promise.reject(withWayOut(error)));
      if (!force && bolt.pubkey !== membership.own!.pubkey) {
        // Its own revocation keeps all whom it has admitted, of whom we may not have heard.
        await gossip.fetchRoster(bolt);
      }
      if (membership.roster.isLive(pubkey)) membership.revoke(bolt, caller);
      audit(caller, "bolt.remove", `${bolt_id}: ${force ? "by force" : tally(moves)}`, { pubkey });
      await gossip.spread(others);
      return { bolt_id, moves };
    }),
  ];
}

/** One that `leave`s revokes itself in the turn in which it is found empty, so no host slips in. */
async function sendOwn(
  { envoys, membership, gossip, book, departures }: Deps,
  { envoy_id, to, leave }: Sending,
  { actor, asker }: { actor: Actor; asker?: Bolt },
): Promise<Move[]> {
  const [own, others] = [membership.requireLive(), membership.others];
  const target = to === undefined ? undefined : membership.require(to);
  if (others.length === 0) throw new MusterError("conflict", "there is no other bolt to move to");
  const homeOf = ({ hostname }: Envoy): Bolt =>
    target ?? membership.roster.ownerOf(hostname, own.pubkey) ?? asker ?? others[0]!;
  const chosen = envoy_id === undefined ? envoys.active() : [envoys.requireActive(envoy_id)];
  const groups = Map.groupBy(chosen, (envoy) => homeOf(envoy).pubkey);
  const sent = [...groups.values()].map((group) =>
    departures.send(group, homeOf(group[0]!), actor)
  );
  const moves = (await Promise.all(sent)).flat();
  const left = [
    ...envoys.active(),
    ...book.leaving().map(({ envoyId }) => envoys.require(envoyId)),
  ];
  if (leave && left.length === 0) membership.revoke(own, actor);
  await gossip.spread(others, { takers: [...groups.keys()] });
  if (!leave || left.length === 0) return moves;
  const why = moves.find(({ status }) => status !== "moved");
  throw new MusterError(
    "conflict",
    `${own.bolt_id} was not removed, since it still has ${
      listSome(left.map(({ hostname }) => hostname))
    }${why ? `: ${why.reason}` : ""}`,
    { fields: { moves } },
  );
}

function withWayOut(error: unknown): unknown {
  if (!hasStatus(error, STATUS.unavailable)) return error;
  return new MusterError("unavailable", `the bolt could not be drained: ${error.message}`, {
    hint: "If it is gone for good, remove it with --force. Its hosts must then enrol again.",
  });
}

function tally(moves: Move[]): string {
  const moved = moves.filter(({ status }) => status !== "refused").length;
  return `${count(moved, "envoy")} moved, ${moves.length - moved} refused`;
}
