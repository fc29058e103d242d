/** Reading `paths.license_dir`. */
import { Buffer } from "node:buffer";
import { createPublicKey } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod/v4";
import {
  ISSUER_KEY_FILE,
  LICENSE_PURPOSE,
  type LicenseTerms,
  licenseTerms,
  signedTerms,
} from "../../../contract/license.ts";
import { formatBytes, KIB } from "../../../lib/bytes.ts";
import { describeError, unlessMissing } from "../../../lib/errors.ts";
import { publicKeyHex, Verifier } from "../../../lib/signing.ts";
import { compareText, decodeText } from "../../../lib/text.ts";
import { jsonIn } from "../../platform/http/answers.ts";

const SIZE_LIMIT = 64 * KIB;
const LICENSE_NAME = /^[^.#~].*\.(license|licence|lic|json)$/i;
const licenseFile = z.object({ license: z.looseObject({}), signature: z.hex() });

export interface Found {
  /** Of the sound licences, the one that was issued last. */
  terms: LicenseTerms | undefined;
  problems: string[];
}

/** `machine` is this server's fingerprint. */
export function readLicenses(folder: string, machine: string): Found {
  const problems: string[] = [];
  const attempt = <T>(name: string, read: () => T[]): T[] => {
    try {
      return read();
    } catch (error) {
      problems.push(`${name}: ${describeError(error)}`);
      return [];
    }
  };
  const sound = attempt("paths.license_dir", () => unlessMissing(() => readdirSync(folder)) ?? [])
    .filter((name) => LICENSE_NAME.test(name)).sort()
    .flatMap((name) => attempt(name, () => [openLicense(folder, name, machine)]));
  const order = ({ issued_at, expires_at }: LicenseTerms): string => issued_at + expires_at;
  return { terms: sound.sort((a, b) => compareText(order(a), order(b))).at(-1), problems };
}

function openLicense(folder: string, name: string, machine: string): LicenseTerms {
  const file = licenseFile.safeParse(jsonIn(readText(join(folder, name)))).data;
  if (!file) throw new Error("it is not a licence file");
  const signature = Buffer.from(file.signature, "hex");
  if (!issuerIn(folder).verify(LICENSE_PURPOSE, signedTerms(file.license), signature)) {
    throw new Error(`it was altered, or the key in ${ISSUER_KEY_FILE} did not sign it`);
  }
  const terms = licenseTerms.safeParse(file.license).data;
  if (!terms) throw new Error("this version of Muster cannot read its terms");
  if (terms.machine_fingerprint && terms.machine_fingerprint !== machine) {
    throw new Error("it is for another machine");
  }
  return { ...terms, customer_name: terms.customer_name.normalize() };
}

function issuerIn(folder: string): Verifier {
  const text = unlessMissing(() => readText(join(folder, ISSUER_KEY_FILE)))?.trim();
  if (text === undefined) throw new Error(`the issuer's key, ${ISSUER_KEY_FILE}, is not beside it`);
  const hex = text.includes("BEGIN PUBLIC KEY")
    ? publicKeyHex(createPublicKey(text))
    : /^(?:ed25519:)?([0-9a-f]{64})$/i.exec(text)?.[1];
  if (!hex) throw new Error(`${ISSUER_KEY_FILE} is not an Ed25519 public key, in hex or PEM`);
  return new Verifier(hex);
}

function readText(path: string): string {
  const { isFile, size } = Deno.statSync(path);
  if (isFile && size <= SIZE_LIMIT) return decodeText(Deno.readFileSync(path));
  throw new Error(`it must be a file of at most ${formatBytes(SIZE_LIMIT)}`);
}
