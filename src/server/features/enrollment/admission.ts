/** Decides whether a host may enrol under a name. */
import type { EnrollToken } from "../../../contract/enrollment.ts";
import { MusterError } from "../../../lib/errors.ts";
import { globMatcher } from "../../../lib/glob.ts";
import { count } from "../../../lib/text.ts";
import { inNetworks } from "../../platform/settings/network.ts";
import type { Settings } from "../../platform/settings/schema.ts";

type Rules = Settings["bootstrap"]["trusted_enrollment"];

export const TOKEN_PREFIX = "menr_";
const NEW_TOKEN = 'Make one with "muster enroll-token create".';

/** The hostname patterns that may enrol from an address with no token. */
export function trustedPatterns(rules: Rules, ip: string): string[] {
  return rules.filter(({ cidrs }) => inNetworks(cidrs, ip)).map(({ pattern }) => pattern);
}

export function requireTrusted(rules: Rules, hostname: string, ip: string): void {
  if (trustedPatterns(rules, ip).some((pattern) => globMatcher(pattern)(hostname))) return;
  throw tokenNeeded(`${hostname} from ${ip}`);
}

export function tokenNeeded(who: string): MusterError {
  return new MusterError(
    "unauthenticated",
    `an enrolment token is needed: bootstrap.trusted_enrollment does not cover ${who}`,
    { hint: NEW_TOKEN },
  );
}

export function requireKnown(token: EnrollToken | undefined): EnrollToken {
  if (token) return token;
  throw unusable("is unknown or was revoked");
}

export function requireUsable(token: EnrollToken, hostname: string, now: number): void {
  if (token.uses_left === 0) throw unusable(`is spent: it had ${count(token.uses, "use")}`);
  if (Date.parse(token.expires_at) <= now) throw unusable(`expired at ${token.expires_at}`);
  if (!globMatcher(token.pattern)(hostname)) {
    throw new MusterError(
      "forbidden",
      `the hostname "${hostname}" does not match the enrolment token's pattern "${token.pattern}"`,
    );
  }
}

function unusable(why: string): MusterError {
  return new MusterError("unauthenticated", `the enrolment token ${why}`, { hint: NEW_TOKEN });
}
