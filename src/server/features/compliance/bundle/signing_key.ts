import { join } from "node:path";
import { writeAtomic } from "../../../../lib/atomic_file.ts";
import { describeError, MusterError, unlessMissing } from "../../../../lib/errors.ts";
import { generateSigningKey, Signer } from "../../../../lib/signing.ts";

/** No envoy trusts this key, so showing it to auditors, or replacing it, touches nothing else. */
export const BUNDLE_KEY = "keys/bundle.key";

/** Makes the key if there is none. */
export function bundleSigner(root: string): Signer {
  const path = join(root, BUNDLE_KEY);
  if (!unlessMissing(() => Deno.statSync(path))) writeAtomic(path, generateSigningKey());
  try {
    return new Signer(Deno.readTextFileSync(path));
  } catch (cause) {
    throw new MusterError("internal", `cannot use ${path}: ${describeError(cause)}`, {
      cause,
      hint: "Restore it from a backup, or remove it to sign with a new key.",
    });
  }
}
