import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeAtomic } from "../../../lib/atomic_file.ts";
import { describeError, MusterError } from "../../../lib/errors.ts";
import { generateSigningKey, Signer } from "../../../lib/signing.ts";

/** One key for each kind of thing that envoys must believe, so that each can be rotated alone. */
export const SIGNING_KEYS = ["trust", "policy", "release"] as const;
export type SigningKeys = Record<typeof SIGNING_KEYS[number], Signer>;

export function signingKeyPath(root: string, name: keyof SigningKeys): string {
  return join(root, "keys", `${name}.key`);
}

export function loadSigningKeys(root: string): SigningKeys {
  const load = (name: keyof SigningKeys): Signer => {
    const path = signingKeyPath(root, name);
    try {
      return new Signer(Deno.readTextFileSync(path));
    } catch (cause) {
      throw new MusterError("invalid", `cannot use ${path}: ${describeError(cause)}`, {
        cause,
        hint: 'Restore it from a backup. For a new server, "muster init" makes it.',
      });
    }
  };
  return { trust: load("trust"), policy: load("policy"), release: load("release") };
}

/** A key that not every server needs, and that no envoy trusts. */
export function keyMadeIfMissing(root: string, file: string): Signer {
  const path = join(root, file);
  try {
    Deno.mkdirSync(dirname(path), { recursive: true });
    if (!existsSync(path)) writeAtomic(path, generateSigningKey());
    return new Signer(Deno.readTextFileSync(path));
  } catch (cause) {
    throw new MusterError("internal", `cannot use ${path}: ${describeError(cause)}`, {
      cause,
      hint: "Restore it from a backup, or remove it to have a new key made.",
    });
  }
}
