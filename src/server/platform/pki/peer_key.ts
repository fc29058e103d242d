import type { Signer } from "../../../lib/signing.ts";
import { keyMadeIfMissing } from "./signing_keys.ts";

export const PEER_KEY_FILE = "keys/peer.key";

/** What tells this server from its standby, which has all its other keys. It is made if missing. */
export function peerKey(root: string): Signer {
  return keyMadeIfMissing(root, PEER_KEY_FILE);
}
