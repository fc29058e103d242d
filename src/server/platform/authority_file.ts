import { X509Certificate } from "node:crypto";
import { describeError, MusterError } from "../../lib/errors.ts";
import { decodeText } from "../../lib/text.ts";

/** The PEM in the file that a `ca_file` setting names. One that is unusable stops the start. */
export function readAuthority(path: string, setting: string): string {
  try {
    const pem = decodeText(Deno.readFileSync(path));
    new X509Certificate(pem);
    return pem;
  } catch (cause) {
    const message = `cannot read a certificate from ${path} (${setting}): ${describeError(cause)}`;
    throw new MusterError("invalid", message, { cause });
  }
}
