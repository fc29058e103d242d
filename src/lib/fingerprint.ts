import { X509Certificate } from "node:crypto";
import { sha256 } from "./digest.ts";

/** The SHA-256 of a certificate in PEM, as lower-case hex. */
export function certificateFingerprint(pem: string): string {
  return sha256(new X509Certificate(pem).raw);
}

/** Reads a fingerprint as we or OpenSSL print it, or gives `undefined`. */
export function parseFingerprint(text: string): string | undefined {
  const hex = text.trim().toLowerCase().replace(/^sha256( fingerprint)?[:=]/, "").replaceAll(
    ":",
    "",
  );
  return /^[0-9a-f]{64}$/.test(hex) ? hex : undefined;
}
