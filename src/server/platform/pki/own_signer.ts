import { join } from "node:path";
import { writeAtomic } from "../../../lib/atomic_file.ts";
import { describeError, MusterError, unlessMissing } from "../../../lib/errors.ts";
import { generateSigningKey, Signer } from "../../../lib/signing.ts";

/** A feature's key in the server's folder, which no envoy trusts. It is made if there is none. */
export function ownSigner(root: string, name: string): Signer {
  const path = join(root, name);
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
