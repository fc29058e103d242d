/** Capability tokens, and the chains of them that lead from a project's founder to a member. */
import { type Chain, CHAIN_CAP, type Role, type Token } from "../../contract/swarm_gitback.ts";
import type { KeyChain } from "../../contract/swarm_puddle.ts";
import { sha256 } from "../../lib/digest.ts";
import { MusterError } from "../../lib/errors.ts";
import type { Signer } from "../../lib/signing.ts";
import { idOf, lineage, sign, signedBy, type Statement, statement } from "../identity.ts";

/** Whatever can sign for a puddle: its helper, or {@link signingWith} its key. */
export interface Signing {
  key: string;
  sign(said: Statement): Promise<string>;
}

export function signingWith(signer: Signer): Signing {
  return { key: signer.publicKey, sign: (said) => Promise.resolve(sign(signer, said)) };
}

/** `founder` is the key that the puddle had when it founded the project. */
export function projectId(founder: string, handle: string): string {
  return idOf(founder, handle);
}

export function tokensOf({ steps }: Chain): Token[] {
  return steps.filter((step) => "subject" in step);
}

/** The id of the project that a chain says it is for. */
export function projectOf(chain: Chain): string {
  return projectId(tokensOf(chain)[0]?.issuer ?? "", chain.handle);
}

/** The key that a chain ends at. */
export function holderOf({ steps }: Chain): string {
  const last = steps.at(-1)!;
  return "subject" in last ? last.subject : last.to;
}

export function roleOf(chain: Chain): Role {
  return tokensOf(chain).at(-1)!.role;
}

export function isFounders(chain: Chain): boolean {
  return tokensOf(chain).length === 1;
}

/** The earliest of its tokens' expiries. */
export function expiryOf(chain: Chain): string | null {
  return tokensOf(chain).flatMap(({ expires_at }) => expires_at ?? [])
    .sort((a, b) => Date.parse(a) - Date.parse(b))[0] ?? null;
}

export function hasExpired(chain: Chain, now: number): boolean {
  const expiry = expiryOf(chain);
  return expiry !== null && Date.parse(expiry) <= now;
}

/** The founder's first, and the holder's own last. */
export function tokenIdsOf(chain: Chain): string[] {
  const id = projectOf(chain);
  return tokensOf(chain).map((token) => sha256(tokenStatement(id, token).text));
}

export async function foundingChain(founder: Signing, handle: string): Promise<Chain> {
  const { key } = founder;
  const body = { issuer: key, subject: key, issued_at: null, expires_at: null };
  const root = await signed(founder, projectId(key, handle), { ...body, role: "admin" });
  return { handle, steps: [root] };
}

/** Extends an admin's chain to someone else. */
export async function delegate(
  admin: Signing,
  chain: Chain,
  grant: Omit<Token, "issuer" | "signature">,
): Promise<Chain> {
  const token = await signed(admin, projectOf(chain), { ...grant, issuer: admin.key });
  const longer = { ...chain, steps: [...chain.steps, token] };
  verifyChain(longer, projectOf(chain));
  return longer;
}

/** The chain as a puddle holds it now, after its rekeys. Nothing if it is another puddle's. */
export function carriedTo(
  chain: Chain,
  puddle: { key: string; chain: KeyChain },
): Chain | undefined {
  const holder = holderOf(chain);
  if (holder === puddle.key) return chain;
  const since = puddle.chain.findIndex(({ from }) => from === holder);
  return since < 0
    ? undefined
    : { ...chain, steps: [...chain.steps, ...puddle.chain.slice(since)] };
}

/**
 * Throws a 403 unless every step is signed by the holder of the one before, back to the key that
 * the id comes from. Expiry and revocation are the ledger's to judge.
 */
export function verifyChain(chain: Chain, id: string, { capped = true } = {}): void {
  const refuse = (why: string, hint?: string): never => {
    throw new MusterError("forbidden", why, { hint });
  };
  const [root] = chain.steps;
  if (!root || !("subject" in root) || root.subject !== root.issuer || projectOf(chain) !== id) {
    return refuse("the chain does not begin at the project's founder");
  }
  if (capped && chain.steps.length > CHAIN_CAP) {
    refuse(
      `a chain may have ${CHAIN_CAP} steps, and this would have ${chain.steps.length}`,
      "Each token and each rekey is a step. An admin nearer the founder can invite, " +
        'and the founder can start afresh with "gitback project re-found".',
    );
  }
  let [holder, role]: [string, Role] = [root.issuer, "admin"];
  for (const step of chain.steps) {
    const sound = "subject" in step
      ? step.issuer === holder && signedBy(holder, tokenStatement(id, step), step.signature)
      : step.from === holder && lineage(step.to, [step]) !== undefined;
    if (!sound) refuse("a step of the chain is not signed by the holder of the one before");
    if (!("subject" in step)) holder = step.to;
    else if (role !== "admin") refuse("inviting takes an admin's token");
    else [holder, role] = [step.subject, step.role];
  }
}

async function signed(by: Signing, id: string, body: Omit<Token, "signature">): Promise<Token> {
  return { ...body, signature: await by.sign(tokenStatement(id, body)) };
}

/** Its text is the token's canonical form. */
function tokenStatement(id: string, token: Omit<Token, "signature">): Statement {
  const { issuer, subject, role, issued_at, expires_at } = token;
  return statement("token", id, issuer, subject, role, issued_at, expires_at);
}
