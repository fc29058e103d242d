/** What a puddle signs, and how anyone checks it. */
import { Buffer } from "node:buffer";
import type { KeyChain, NameClaim, PuddleCard } from "../contract/swarm_puddle.ts";
import { sha256 } from "../lib/digest.ts";
import { type Signer, Verifier } from "../lib/signing.ts";

export const PURPOSES = [
  "rekey",
  "name",
  "presence",
  "artifact",
  "message",
  "token",
  "envelope",
  "deputy",
] as const;

/** Something to sign. `text` is JSON of lists, so that no order of keys can change it. */
export interface Statement {
  purpose: typeof PURPOSES[number];
  text: string;
}

export function statement(purpose: Statement["purpose"], ...parts: unknown[]): Statement {
  return { purpose, text: JSON.stringify(parts) };
}

export function sign(signer: Signer, { purpose, text }: Statement): string {
  return Buffer.from(signer.sign(`muster.puddle.${purpose}.v1`, Buffer.from(text))).toString("hex");
}

export function signedBy(key: string, { purpose, text }: Statement, signature: string): boolean {
  try {
    const [data, raw] = [Buffer.from(text), Buffer.from(signature, "hex")];
    return new Verifier(key).verify(`muster.puddle.${purpose}.v1`, data, raw);
  } catch {
    return false; // Those 32 bytes are no key.
  }
}

/** Of a topic or an artifact: the digest of its founder's 32 bytes, followed by its name. */
export function idOf(founder: string, name: string): string {
  return sha256(Buffer.concat([Buffer.from(founder, "hex"), Buffer.from(name)]));
}

export function rekeyLink(old: Signer, next: Signer, at: string): KeyChain[number] {
  const [from, to] = [old.publicKey, next.publicKey];
  const said = statement("rekey", from, to, at);
  return { from, to, at, by_old: sign(old, said), by_new: sign(next, said) };
}

/** Every key that a puddle has had, its founding one first. Nothing if the chain is not sound. */
export function lineage(current: string, chain: KeyChain): string[] | undefined {
  const keys = [...chain.map(({ from }) => from), current];
  const sound = new Set(keys).size === keys.length && chain.every((link, index) => {
    const said = statement("rekey", link.from, link.to, link.at);
    return link.to === keys[index + 1] && signedBy(link.from, said, link.by_old) &&
      signedBy(link.to, said, link.by_new);
  });
  return sound ? keys : undefined;
}

/** The key that a puddle began with. It does not verify the chain. */
export function founderOf(current: string, chain: KeyChain): string {
  return chain[0]?.from ?? current;
}

/** Whether `later` has every rekey of `earlier`, and perhaps more. */
export function continues(later: KeyChain, earlier: KeyChain): boolean {
  return earlier.every(({ to }, index) => later[index]?.to === to);
}

export function claimStatement(body: NameClaim["body"]): Statement {
  return statement("name", body.puddle_pubkey, body.name, body.claimed_at, body.supersedes);
}

export function isSoundClaim({ body, signature, chain }: NameClaim): boolean {
  return body.supersedes === (chain.at(-1)?.from ?? null) &&
    signedBy(body.puddle_pubkey, claimStatement(body), signature) &&
    lineage(body.puddle_pubkey, chain) !== undefined;
}

/** Of claims that are known to be sound, those whose keys no other has retired. */
export function standing(claims: readonly NameClaim[]): NameClaim[] {
  const retired = new Set(claims.flatMap(({ chain }) => chain.map(({ from }) => from)));
  const byKey = new Map(claims.map((claim) => [claim.body.puddle_pubkey, claim]));
  return [...byKey].filter(([key]) => !retired.has(key)).map(([, claim]) => claim);
}

/** Who holds a name, by a reader's own checks. More than one means that it is contested. */
export function claimantsOf(name: string, claims: readonly NameClaim[]): NameClaim[] {
  return standing(claims.filter((claim) => claim.body.name === name && isSoundClaim(claim)));
}

export function presenceStatement(envoyId: string, user: string, key: string): Statement {
  return statement("presence", envoyId, user, key);
}

/** Whether this user of this envoy really holds the puddle that they show. */
export function isSoundCard(card: PuddleCard, envoyId: string, user: string): boolean {
  const { key, chain, claim, proof } = card;
  return signedBy(key, presenceStatement(envoyId, user, key), proof) &&
    lineage(key, chain) !== undefined &&
    (!claim || claim.body.puddle_pubkey === key && isSoundClaim(claim));
}
