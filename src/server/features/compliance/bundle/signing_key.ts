import type { Signer } from "../../../../lib/signing.ts";
import { keyMadeIfMissing } from "../../../platform/pki/signing_keys.ts";

/** No envoy trusts this key, so showing it to auditors, or replacing it, touches nothing else. */
export const BUNDLE_KEY = "keys/bundle.key";

/** Makes the key if there is none. */
export function bundleSigner(root: string): Signer {
  return keyMadeIfMissing(root, BUNDLE_KEY);
}
