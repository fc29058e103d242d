/** What a policy needs beside itself. Each is sent before the policy, and again when it changes. */
import { z } from "zod/v4";
import { sha256 } from "../lib/digest.ts";
import { notice } from "./stream_kinds.ts";

export const LOOKUPS_DOCUMENT = "lookups";
export const SECRETS_DOCUMENT = "secrets";

const forPolicy = z.object({ policy: z.string() });

/** The hosts that each lookup found, by configcrate and by name. */
export const foundHosts = z.record(z.string(), z.record(z.string(), z.array(z.unknown())));
export type FoundHosts = z.output<typeof foundHosts>;

export const lookupsInput = forPolicy.extend({ found: foundHosts });
export type LookupsInput = z.output<typeof lookupsInput>;

export const secretsInput = forPolicy.extend({
  values: z.record(z.string(), z.string()),
  /** How often each secret that is used or watched has rotated. */
  rotations: z.record(z.string(), z.number()),
});
export type SecretsInput = z.output<typeof secretsInput>;

/** Names the inputs that a run had. It is empty with none, and never depends on a secret's value. */
export function inputsHash(
  lookupsHash: string | undefined,
  rotations: SecretsInput["rotations"] | undefined,
): string {
  return lookupsHash || rotations ? sha256(JSON.stringify([lookupsHash, rotations])) : "";
}

/** Sent on connecting, so that a restored server can tell that an envoy has had something later. */
export const policyHeldNotice = notice(
  "policy.held",
  z.object({ serial: z.number(), secretsSerial: z.number(), rotations: z.number() }),
);
export type PolicyHeld = z.output<typeof policyHeldNotice.schema>;

/** How often a policy's secrets have rotated, all told. */
export function totalRotations(rotations: SecretsInput["rotations"] = {}): number {
  return Object.values(rotations).reduce((sum, own) => sum + own, 0);
}
