/** Founding a spanner, and letting servers into it. */
import { call } from "../../../../client/call.ts";
import { parseServerUrl } from "../../../../client/transport.ts";
import { trustedCa } from "../../../../client/trusted_ca.ts";
import { api } from "../../../../contract/api.ts";
import type { BodyOf, ResponseOf } from "../../../../contract/route.ts";
import { hostOf } from "../../../../lib/address.ts";
import { type Clock, timestamp } from "../../../../lib/clock.ts";
import { sha256 } from "../../../../lib/digest.ts";
import { SECOND } from "../../../../lib/duration.ts";
import { MusterError } from "../../../../lib/errors.ts";
import { certificateFingerprint } from "../../../../lib/fingerprint.ts";
import { SerialQueue } from "../../../../lib/serial_queue.ts";
import { randomToken } from "../../../../lib/signing.ts";
import type { Actor } from "../../../platform/caller.ts";
import type { Database } from "../../../platform/database/database.ts";
import { handle, type Handler } from "../../../platform/http/handler.ts";
import { isSignedBy, signed } from "../signatures.ts";
import { type Invite, NEW_INVITE, readInvite, writeInvite } from "./invite.ts";
import { type Membership, REJOINING } from "./membership.ts";
import { NO_FACTS } from "./merge.ts";
import { type Bolt, idOfKey } from "./roster.ts";

interface Deps {
  db: Database;
  membership: Membership;
  /** Resolves when the other bolts have been told of the roster as it is, or have not answered. */
  spread(): Promise<void>;
  clock: Clock;
}

const JOIN_MS = 30 * SECOND;

export function rosterRoutes(deps: Deps): Handler[] {
  const { db, membership, spread, clock } = deps;
  const entering = new SerialQueue();
  const listed = (): ResponseOf<typeof api.spannerRoster> => (
    { spanner_id: membership.spannerId, roster: membership.roster.bolts }
  );
  return [
    handle(api.spannerRoster, listed),
    handle(
      api.initSpanner,
      ({ caller }) => entering.run(() => Promise.resolve(found(membership, caller))),
    ),

    handle(api.inviteBolt, ({ body, caller }) => {
      const { spanner_id, address, ca } = membership.requireLive();
      const [token, expires_at] = [randomToken(), timestamp(clock() + body.ttl_seconds * SECOND)];
      const { founder } = membership.roster.anchor!;
      const ca_fingerprint = certificateFingerprint(ca);
      const terms = { token, spanner_id, founder, address, ca_fingerprint, expires_at };
      const payload = { token_sha256: sha256(token) };
      db.write((tx) => tx.audit(caller, "spanner.bolt.invite", `until ${expires_at}`, payload));
      const bundle = writeInvite(membership.signer, terms);
      return { bundle, spanner_id, from_addr: address, expires_at };
    }),

    handle(api.admitBolt, async ({ body, caller }) => {
      const answer = admit(deps, body, caller.source);
      await spread();
      return answer;
    }, () => membership.on),

    handle(api.joinSpanner, ({ body, caller }) =>
      entering.run(async () => {
        const { bolt_id } = await join(membership, body, caller);
        await spread();
        return { ...listed(), bolt_id };
      })),
  ];
}

function found(membership: Membership, actor: Actor): Bolt {
  membership.requireOn("invalid");
  const { anchor } = membership.roster;
  if (anchor) {
    throw new MusterError("conflict", `this server already has the roster of ${anchor.spannerId}`);
  }
  const card = membership.card();
  const { pubkey, patterns: pattern_claims } = card;
  const row = membership.admission({ pubkey, hostname: membership.hostname, pattern_claims });
  return membership.begin(
    { spannerId: membership.spannerId, founder: pubkey },
    { ...NO_FACTS, roster: [row], cards: [card] },
    { actor, event: "spanner.init" },
  );
}

/** Only the inviter admits, and awaits nothing here, so of two joins that race one is refused. */
function admit(
  { membership, clock }: Deps,
  { joiner_pubkey: pubkey, hostname, pattern_claims, bundle, card }: BodyOf<typeof api.admitBolt>,
  source: string,
): ResponseOf<typeof api.admitBolt> {
  const invite = readInvite(bundle);
  const { roster, spannerId: spanner_id } = membership;
  const own = membership.requireLive();
  requireUsable(invite, own, clock());
  const token_sha256 = sha256(invite.token);
  const spent = roster.facts.consumed_tokens.find((one) => one.token_sha256 === token_sha256);
  if (spent) {
    throw new MusterError("gone", `the invite was used at ${spent.consumed_at}`, {
      hint: NEW_INVITE,
    });
  }
  const agrees = !card || isSignedBy(pubkey, "card", card) && card.pubkey === pubkey &&
      card.spanner_id === spanner_id && String(card.patterns) === String(pattern_claims);
  if (!agrees) throw new MusterError("invalid", '"card" must be the joiner\'s, with its patterns');
  if (pubkey === own.pubkey || roster.withKey(pubkey)?.revoked_at) {
    const whose = pubkey === own.pubkey ? "the inviting bolt" : "a bolt that was removed";
    throw new MusterError("conflict", `the joiner's key is that of ${whose}`, { hint: REJOINING });
  }
  const bolt_id = card?.bolt_id ?? idOfKey(pubkey);
  const clash = roster.clashOf({ pubkey, bolt_id, patterns: pattern_claims });
  if (clash) {
    throw new MusterError("conflict", clash, {
      hint: "Change that in the joiner's server.yaml. The invite is still good.",
    });
  }
  const row = membership.admission({ pubkey, hostname, pattern_claims });
  const token = signed(membership.signer, "token", {
    spanner_id,
    token_sha256,
    joiner_pubkey: pubkey,
    consumed_at: row.admitted_at,
    consumed_by: own.pubkey,
  });
  const facts = { roster: [row], consumed_tokens: [token], cards: card ? [card] : [] };
  membership.take(facts, { name: `bolt:${bolt_id}`, source });
  return { row, ...membership.roster.facts };
}

function requireUsable(
  { inviter, spanner_id, address, expires_at }: Invite,
  own: Bolt,
  now: number,
): void {
  if (inviter !== own.pubkey || spanner_id !== own.spanner_id) {
    throw new MusterError("forbidden", "this bolt did not make that invite", {
      hint: `Join through ${address}.`,
    });
  }
  if (Date.parse(expires_at) > now) return;
  throw new MusterError("gone", `the invite expired at ${expires_at}`, { hint: NEW_INVITE });
}

async function join(
  membership: Membership,
  { from_addr, bundle }: BodyOf<typeof api.joinSpanner>,
  actor: Actor,
): Promise<Bolt> {
  membership.requireOn("invalid");
  const { live, spannerId, hostname } = membership;
  if (live) throw new MusterError("conflict", `this server is already a bolt of ${spannerId}`);
  const { spanner_id, founder, address, ca_fingerprint } = readInvite(bundle);
  if (spanner_id !== spannerId) {
    throw new MusterError(
      "invalid",
      `the invite is to "${spanner_id}", and spanner.spanner_id here is "${spannerId}"`,
    );
  }
  const [url, signal] = [parseServerUrl(from_addr).href, AbortSignal.timeout(JOIN_MS)];
  const ca = await trustedCa(url, { caFingerprint: ca_fingerprint, signal });
  const card = membership.card();
  const answer = await call({ url, ca, serverName: hostOf(new URL(address)) }, api.admitBolt, {
    joiner_pubkey: card.pubkey,
    hostname,
    pattern_claims: card.patterns,
    bundle,
    card,
    signal,
  });
  const { row: _, ...facts } = api.admitBolt.response.parse(answer);
  return membership.begin({ spannerId, founder }, facts, { actor, event: "spanner.join" });
}
