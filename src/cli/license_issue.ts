import { Buffer } from "node:buffer";
import { LICENSE_PURPOSE, licenseTerms, signedTerms } from "../contract/license.ts";
import { writeNew } from "../lib/atomic_file.ts";
import { dateOf } from "../lib/clock.ts";
import { describeError, MusterError } from "../lib/errors.ts";
import { misuse } from "../lib/prompts.ts";
import { checkSchema } from "../lib/schema_issues.ts";
import { generateSigningKey, Signer } from "../lib/signing.ts";
import { print, printJson } from "../lib/terminal.ts";
import { decodeText } from "../lib/text.ts";

interface Order {
  key: string;
  customer: string;
  customerId?: string;
  tier: string;
  maxEnvoys?: number;
  expires: string;
  machine?: string;
}

export function makeIssuerKey(path: string): void {
  const pem = generateSigningKey();
  writeNew(path, pem);
  print(new Signer(pem).publicKey);
}

export function issue(order: Order): void {
  const checked = checkSchema(licenseTerms, {
    version: 1,
    license_id: crypto.randomUUID(),
    customer_id: order.customerId ?? "",
    customer_name: order.customer,
    tier: order.tier,
    max_envoys: order.maxEnvoys ?? 0,
    issued_at: dateOf(Date.now()),
    expires_at: order.expires,
    machine_fingerprint: order.machine,
  }, "the licence");
  if (!checked.ok) throw misuse(checked.issues[0]!.message);
  const signature = issuerIn(order.key).sign(LICENSE_PURPOSE, signedTerms(checked.value));
  printJson({ license: checked.value, signature: Buffer.from(signature).toString("hex") });
}

function issuerIn(path: string): Signer {
  try {
    return new Signer(decodeText(Deno.readFileSync(path)));
  } catch (cause) {
    throw new MusterError("invalid", `cannot use ${path} (--key): ${describeError(cause)}`, {
      hint: '"muster license keygen" makes one.',
    });
  }
}
