import { X509Certificate } from "node:crypto";
import { bootstrapApi } from "../contract/bootstrap.ts";
import { describeError, MusterError } from "../lib/errors.ts";
import { certificateFingerprint } from "../lib/fingerprint.ts";
import { decodeText } from "../lib/text.ts";
import { call } from "./call.ts";

/** The authority's certificate: from a file, or from the server if it has the right fingerprint. */
export async function trustedCa(
  url: string,
  { ca, caFingerprint, signal }: { ca?: string; caFingerprint?: string; signal?: AbortSignal },
): Promise<string> {
  if (ca !== undefined) {
    try {
      const pem = decodeText(Deno.readFileSync(ca));
      certificateFingerprint(pem);
      return pem;
    } catch (cause) {
      throw new MusterError(
        "invalid",
        `cannot read a certificate from ${ca}: ${describeError(cause)}`,
      );
    }
  }
  const response = await call({ url, unverified: true }, bootstrapApi.bootstrapCa, { signal });
  // Only the certificate that is checked is kept, whatever else came with it.
  const pem = new X509Certificate(await response.text()).toString();
  const actual = certificateFingerprint(pem);
  if (actual === caFingerprint) return pem;
  throw new MusterError(
    "forbidden",
    `the server's CA has the fingerprint ${actual}, and not the one given, so nothing was sent to it`,
  );
}
