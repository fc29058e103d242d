import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeAtomic } from "../../../lib/atomic_file.ts";
import { describeError, MusterError } from "../../../lib/errors.ts";
import { generateSigningKey, Signer } from "../../../lib/signing.ts";

export const PEER_KEY_FILE = "keys/peer.key";

/** What tells this server from its standby, which has all its other keys. It is made if missing. */
export function peerKey(root: string): Signer {
  const path = join(root, PEER_KEY_FILE);
  try {
    Deno.mkdirSync(dirname(path), { recursive: true });
    if (!existsSync(path)) writeAtomic(path, generateSigningKey());
    return new Signer(Deno.readTextFileSync(path));
  } catch (cause) {
    throw new MusterError("invalid", `cannot use ${path}: ${describeError(cause)}`, { cause });
  }
}
