import type { Signer } from "../../../lib/signing.ts";
import { keyMadeIfMissing } from "./signing_keys.ts";

export const BOLT_KEY_FILE = "keys/bolt.key";

/** What a spanner and an ops-puddle know this server by. Its standby has the same. */
export function boltKey(root: string): Signer {
  return keyMadeIfMissing(root, BOLT_KEY_FILE);
}
