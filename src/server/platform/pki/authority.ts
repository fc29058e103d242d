import { createPrivateKey, generateKeyPairSync } from "node:crypto";
import { isIP } from "node:net";
import { DAY } from "../../../lib/duration.ts";
import { importKeyPair } from "../../../lib/web_keys.ts";
import * as x509 from "../../../lib/x509.ts";

/** Certificates start this far in the past, so a wrong clock gets our message and not TLS's. */
const BACKDATE_MS = 30 * DAY;
const CA_VALIDITY_MS = 20 * 365 * DAY;

/** A P-256 key in PEM. Browsers refuse Ed25519 in a server's certificate. */
export function generateTlsKey(): string {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return String(privateKey.export({ type: "pkcs8", format: "pem" }));
}

/** A new self-signed authority for a key, in PEM. */
export async function createAuthority(keyPem: string, now: number): Promise<string> {
  const signingAlgorithm = algorithmOf(keyPem);
  const keys = await importKeyPair(keyPem, signingAlgorithm);
  const identifier = await x509.SubjectKeyIdentifierExtension.create(keys.publicKey);
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    name: `CN=Muster CA ${identifier.keyId.slice(0, 8)}`,
    keys,
    signingAlgorithm,
    notBefore: new Date(now - BACKDATE_MS),
    notAfter: new Date(now + CA_VALIDITY_MS),
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(
        x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign,
        true,
      ),
      identifier,
    ],
  });
  return `${certificate.toString("pem")}\n`;
}

interface Subject {
  name: x509.JsonName;
  publicKey: x509.PublicKey | CryptoKey;
  extensions: x509.Extension[];
  now: number;
  validityMs: number;
}

/** Signs certificates. It alone chooses their subjects and their uses. */
export class Authority {
  readonly #certificate: x509.X509Certificate;
  #keys: Promise<CryptoKeyPair> | undefined;

  constructor(certPem: string, private readonly keyPem: string) {
    this.#certificate = new x509.X509Certificate(certPem);
  }

  async issueForServer(
    keyPem: string,
    names: readonly string[],
    { now, validityMs }: { now: number; validityMs: number },
  ): Promise<string> {
    return this.#issue({
      name: [{ CN: ["Muster server"] }],
      publicKey: (await importKeyPair(keyPem, algorithmOf(keyPem))).publicKey,
      now,
      validityMs,
      extensions: [
        new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
        new x509.SubjectAlternativeNameExtension(
          names.map((value) => ({ type: isIP(value) ? "ip" as const : "dns" as const, value })),
        ),
      ],
    });
  }

  /** It is for clients only and carries no hostname, so that it can never pass as a server's. */
  issueForEnvoy(
    envoy: { id: string; publicKey: Subject["publicKey"] },
    { now, validityMs }: { now: number; validityMs: number },
  ): Promise<string> {
    return this.#issue({
      name: [{ OU: ["Muster envoy"] }, { CN: [envoy.id] }],
      publicKey: envoy.publicKey,
      now,
      validityMs,
      extensions: [new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.clientAuth])],
    });
  }

  /** For a node of the swarm, which both dials and listens. Its pin governs it, and not its dates. */
  issueForPeer(
    peer: { id: string; publicKey: CryptoKey },
    name: string,
    now: number,
  ): Promise<string> {
    const { serverAuth, clientAuth } = x509.ExtendedKeyUsage;
    return this.#issue({
      name: [{ OU: ["Muster swarm"] }, { CN: [peer.id] }],
      publicKey: peer.publicKey,
      now,
      validityMs: CA_VALIDITY_MS,
      extensions: [
        new x509.ExtendedKeyUsageExtension([serverAuth, clientAuth]),
        new x509.SubjectAlternativeNameExtension([{ type: "dns", value: name }]),
      ],
    });
  }

  async #issue({ name, publicKey, extensions, now, validityMs }: Subject): Promise<string> {
    const signingAlgorithm = algorithmOf(this.keyPem);
    this.#keys ??= importKeyPair(this.keyPem, signingAlgorithm);
    const issuerKey = this.#certificate.getExtension(x509.SubjectKeyIdentifierExtension);
    const certificate = await x509.X509CertificateGenerator.create({
      subject: name,
      issuer: this.#certificate.subjectName,
      publicKey,
      signingKey: (await this.#keys).privateKey,
      signingAlgorithm,
      notBefore: new Date(now - BACKDATE_MS),
      notAfter: new Date(now + validityMs),
      extensions: [
        new x509.BasicConstraintsExtension(false, undefined, true),
        new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
        await x509.SubjectKeyIdentifierExtension.create(publicKey),
        ...issuerKey ? [new x509.AuthorityKeyIdentifierExtension(issuerKey.keyId)] : [],
        ...extensions,
      ],
    });
    return `${certificate.toString("pem")}\n`;
  }
}

/** An operator's own authority or server key may be of another kind than ours. */
function algorithmOf(keyPem: string): { name: string; hash: string; namedCurve?: string } {
  const key = createPrivateKey(keyPem);
  if (key.asymmetricKeyType === "rsa") return { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" };
  if (key.asymmetricKeyType === "ed25519") return { name: "Ed25519", hash: "SHA-512" };
  const namedCurve = key.export({ format: "jwk" }).crv;
  return { name: "ECDSA", namedCurve, hash: namedCurve === "P-256" ? "SHA-256" : "SHA-384" };
}
