import { createHash, createPrivateKey, createPublicKey, X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import { resolve } from "node:path";
import { writeAtomic } from "../../../lib/atomic_file.ts";
import { timestamp } from "../../../lib/clock.ts";
import { DAY } from "../../../lib/duration.ts";
import { describeError, MusterError } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import type { Setup } from "../settings/load.ts";
import { requiredNames } from "../settings/names.ts";
import type { Settings } from "../settings/schema.ts";
import { Authority } from "./authority.ts";

/** The server's certificate, its key and its authority's certificate, in PEM. */
export interface Identity {
  cert: string;
  key: string;
  ca: string;
  /** `undefined` when the authority's key is kept elsewhere. */
  authority: Authority | undefined;
}

const RENEW_WITHIN_MS = 90 * DAY;

/** A certificate for the server's key, with every name that it goes by. */
export function issueOwn(
  { authority, key }: { authority: Authority; key: string },
  settings: Settings,
  now: number,
): Promise<string> {
  const names = [...new Set([...requiredNames(settings), "localhost", "127.0.0.1", "::1"])];
  const validityMs = settings.server.tls.cert_validity;
  return authority.issueForServer(key, names, { now, validityMs });
}

/** Reads and checks the files in `server.tls`. */
export function readIdentity(setup: Setup): Identity {
  const { settings } = setup;
  const ca = readPem(setup, "ca_file", (pem) => new X509Certificate(pem));
  const cert = readPem(setup, "cert_file", (pem) => {
    const certificate = new X509Certificate(pem);
    if (!certificate.verify(ca.parsed.publicKey)) throw new Error("ca_file did not sign it");
    return certificate;
  });
  const key = readPem(setup, "key_file", (pem) => requireKeyOf(cert.parsed, pem));
  const caKey = settings.server.tls.ca_key_file === undefined
    ? undefined
    : readPem(setup, "ca_key_file", (pem) => requireKeyOf(ca.parsed, pem));
  const authority = caKey && new Authority(ca.pem, caKey.pem);
  return { cert: cert.pem, key: key.pem, ca: ca.pem, authority };
}

/** When a certificate in PEM expires. */
export function endOf(pem: string): number {
  return Date.parse(new X509Certificate(pem).validTo);
}

/** Why the server's certificate should be replaced, if it should. */
export function reasonToReissue(
  { cert }: Identity,
  settings: Settings,
  now: number,
): string | undefined {
  const margin = Math.min(RENEW_WITHIN_MS, settings.server.tls.cert_validity / 2);
  if (endOf(cert) - now < margin) return `it ends ${timestamp(endOf(cert))}`;
  const certificate = new X509Certificate(cert);
  const lacking = requiredNames(settings).filter((name) => !covers(certificate, name));
  return lacking.length > 0 ? `it lacks ${lacking.join(", ")}` : undefined;
}

/**
 * Like {@link readIdentity}. A certificate that lacks a name or is near its end is reissued for the
 * same key, so that enrolment lines which pin that key stay good.
 */
export async function loadIdentity(setup: Setup, now: number, log: Log): Promise<Identity> {
  const { root, settings } = setup;
  const identity = readIdentity(setup);
  const { authority, key } = identity;
  const reason = reasonToReissue(identity, settings, now);
  if (!reason) return identity;
  if (!authority) {
    log.warn("the certificate needs reissuing, and server.tls.ca_key_file is not set", { reason });
    return identity;
  }
  identity.cert = await issueOwn({ authority, key }, settings, now);
  writeAtomic(resolve(root, settings.server.tls.cert_file), identity.cert, { mode: 0o644 });
  log.info("reissued the server's certificate", { reason });
  return identity;
}

/** Whether a certificate is good for a DNS name, a wildcard or an IP address. */
export function covers(certificate: X509Certificate, name: string): boolean {
  if (isIP(name)) return certificate.checkIP(name) !== undefined;
  const listed = certificate.subjectAltName?.split(", ") ?? [];
  return [name, name.replace(/^[^.]+/, "*")].some((form) => listed.includes(`DNS:${form}`));
}

/** The server's key as `curl --pinnedpubkey` takes it. */
export function keyPin({ key }: Identity): string {
  const spki = createPublicKey(key).export({ type: "spki", format: "der" });
  return `sha256//${createHash("sha256").update(spki).digest("base64")}`;
}

function requireKeyOf(certificate: X509Certificate, keyPem: string): void {
  if (!createPublicKey(createPrivateKey(keyPem)).equals(certificate.publicKey)) {
    throw new Error("it is not the key of that certificate");
  }
}

function readPem<T>(
  { root, settings }: Setup,
  setting: keyof Settings["server"]["tls"] & `${string}_file`,
  parse: (pem: string) => T,
): { pem: string; parsed: T } {
  const path = resolve(root, settings.server.tls[setting] ?? "");
  try {
    const pem = Deno.readTextFileSync(path);
    return { pem, parsed: parse(pem) };
  } catch (cause) {
    const missing = cause instanceof Deno.errors.NotFound;
    throw new MusterError(
      "invalid",
      `cannot use ${path} (server.tls.${setting}): ${
        missing ? "no such file" : describeError(cause)
      }`,
      { cause, hint: missing ? '"muster init" makes the files that are missing.' : undefined },
    );
  }
}

export function requireAuthority({ authority }: Identity): Authority {
  if (authority) return authority;
  throw new MusterError(
    "unavailable",
    "enrolment is off, because server.tls.ca_key_file is not set",
  );
}
