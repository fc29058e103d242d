/** Finds the bolt at which a host must enrol. */
import { api } from "../../../contract/api.ts";
import { hasStatus, MusterError, STATUS } from "../../../lib/errors.ts";
import type { Handler } from "../../platform/http/handler.ts";
import type { Referrals } from "../enrollment/mod.ts";
import type { Registry } from "../envoys/mod.ts";
import type { Channel } from "./channel.ts";
import type { FleetView } from "./fleet_view.ts";
import { PROMPT_MS } from "./gossip/gossip.ts";
import type { MoveBook } from "./moves/book.ts";
import type { Membership } from "./roster/membership.ts";
import type { Bolt } from "./roster/roster.ts";

interface Deps {
  envoys: Registry;
  membership: Membership;
  channel: Channel;
  view: FleetView;
  book: MoveBook;
}

export function holdsRoute({ envoys, channel }: Deps): Handler {
  return channel.serve(
    api.holdsHostname,
    ({ params }) => ({ held: envoys.holderOf(params.hostname) !== undefined }),
  );
}

/** A name belongs to the bolt whose envoy has it, or else to the one whose pattern matches it. */
export function createReferrals({ envoys, membership, channel, view, book }: Deps): Referrals {
  const holds = async (bolt: Bolt, hostname: string): Promise<boolean> => {
    try {
      return (await channel.ask(bolt, api.holdsHostname, { hostname, withinMs: 2 * PROMPT_MS }))
        .held;
    } catch (error) {
      if (!hasStatus(error, STATUS.unavailable)) throw error;
      const message = `${hostname} belongs to the bolt ${bolt.bolt_id}, and ${error.message}`;
      throw new MusterError("unavailable", message, { hint: "Try again when that bolt is back." });
    }
  };

  const boltFor = async (hostname: string): Promise<Bolt | undefined> => {
    if (!membership.own) return undefined;
    membership.requireLive();
    if (envoys.holderOf(hostname)) return undefined;
    const last = book.of(envoys.lastNamed(hostname)?.id ?? "");
    if (last?.stage === "leaving") {
      throw new MusterError("unavailable", `${hostname} is being moved to another bolt`);
    }
    const { others, roster } = membership;
    const owner = others.find((bolt) => bolt === roster.ownerOf(hostname));
    const suspects = others.filter((bolt) =>
      bolt !== owner &&
      (bolt.pubkey === last?.to || view.listOf(bolt).some((own) => own.hostname === hostname))
    );
    for (const bolt of suspects) if (await holds(bolt, hostname)) return bolt;
    // Asked all the same, so that no use of a token is spent on a bolt that is away.
    if (owner) await holds(owner, hostname);
    return owner;
  };

  return {
    possible: () => membership.others.length > 0,
    async find(hostname): ReturnType<Referrals["find"]> {
      const bolt = await boltFor(hostname);
      return bolt && {
        boltId: bolt.bolt_id,
        enrol: (application) => channel.ask(bolt, api.enrolForBolt, application),
      };
    },
    serve: (enrol) => channel.serve(api.enrolForBolt, ({ body }) => enrol(body)),
  };
}
