/** How an envelope is signed, and what anyone can check of it without the project's history. */
import type { Chain, Deed, Deputy, Envelope } from "../../contract/swarm_gitback.ts";
import { timestamp } from "../../lib/clock.ts";
import { sha256 } from "../../lib/digest.ts";
import { MusterError } from "../../lib/errors.ts";
import { signedBy, type Statement, statement } from "../identity.ts";
import {
  hasExpired,
  holderOf,
  isFounders,
  roleOf,
  type Signing,
  tokensOf,
  verifyChain,
} from "./tokens.ts";

export interface Author {
  /** The chain's holder, or the deputy. */
  signing: Signing;
  chain: Chain;
  deputy?: Deputy;
}

/** `parents` is the ledger's frontier. */
export async function signEnvelope(
  { signing, chain, deputy }: Author,
  deed: Deed,
  { parents, now }: { parents: readonly string[]; now: number },
): Promise<Envelope> {
  const body = { deed, parents: [...parents], at: timestamp(now), chain, deputy: deputy ?? null };
  return { ...body, signature: await signing.sign(statement("envelope", envelopeId(body))) };
}

/** The digest of all but its signature, as JSON with the keys in order. */
export function envelopeId(
  { deed, parents, at, chain, deputy }: Omit<Envelope, "signature">,
): string {
  const sorted = (_key: string, value: unknown): unknown =>
    value && typeof value === "object" && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => a < b ? -1 : 1))
      : value;
  return sha256(JSON.stringify([deed, parents, at, chain, deputy], sorted));
}

export function deputyStatement(key: string): Statement {
  return statement("deputy", key);
}

/** Throws a 403 unless it is signed by someone whose chain allowed the deed at the time. */
export function verifyEnvelope(envelope: Envelope, id: string): void {
  const { deed, at, chain, deputy, signature } = envelope;
  // A founder who has rekeyed past the cap must still be able to start afresh.
  verifyChain(chain, id, { capped: deed.kind !== "tombstone" });
  const holder = holderOf(chain);
  const deputised = !deputy ||
    deed.kind === "push" && signedBy(holder, deputyStatement(deputy.key), deputy.signature);
  const said = statement("envelope", envelopeId(envelope));
  const objection = !deputised || !signedBy(deputy?.key ?? holder, said, signature)
    ? "the envelope is not signed by the holder of its chain"
    : hasExpired(chain, Date.parse(at))
    ? "the token has expired"
    : objectionTo(envelope, id);
  if (objection) throw new MusterError("forbidden", objection);
}

function objectionTo({ deed, chain }: Envelope, id: string): string | undefined {
  switch (deed.kind) {
    case "found":
    case "tombstone":
      return isFounders(chain) ? undefined : "only the founder may do that";
    case "invite":
      verifyChain(deed.invited, id);
      return roleOf(chain) === "admin" ? undefined : "inviting takes an admin's token";
    case "revoke": {
      verifyChain(deed.revoked, id, { capped: false });
      if (roleOf(chain) !== "admin") return "revoking takes an admin's token";
      if (isFounders(deed.revoked)) return "the founder's token cannot be revoked";
      // So two admins can never revoke each other.
      const senior = tokensOf(chain).length < tokensOf(deed.revoked).length;
      if (senior || roleOf(deed.revoked) === "member") return;
      return "an admin's token is revoked by an admin who is nearer the founder";
    }
    case "push":
      if (new Set(deed.updates.map(({ ref }) => ref)).size === deed.updates.length) return;
      return "a push may move each ref once";
  }
}
