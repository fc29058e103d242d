import { Buffer } from "node:buffer";
import {
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  type KeyObject,
  randomBytes,
  sign,
  verify,
} from "node:crypto";

/** What stands before an Ed25519 seed in PKCS#8. */
const PKCS8_HEAD = "302e020100300506032b657004220420";

/** A new Ed25519 private key, as PKCS#8 PEM. */
export function generateSigningKey(): string {
  const { privateKey } = generateKeyPairSync("ed25519");
  return String(privateKey.export({ type: "pkcs8", format: "pem" }));
}

/** An unguessable token: `prefix` and 192 random bits, safe in a URL and a shell. */
export function randomToken(prefix = ""): string {
  return prefix + randomBytes(24).toString("hex");
}

/** The 32 bytes of an Ed25519 public key as hex, or `undefined` for another kind of key. */
export function publicKeyHex(key: KeyObject): string | undefined {
  if (key.asymmetricKeyType !== "ed25519") return undefined;
  return Buffer.from(key.export({ format: "jwk" }).x!, "base64url").toString("hex");
}

/**
 * Signs with an Ed25519 key. Each signature covers a `purpose` as well as the data, so one made
 * for a check-in can never be passed off as one for a policy.
 */
export class Signer {
  readonly publicKey: string;
  readonly #key: KeyObject;

  constructor(pem: string) {
    this.#key = createPrivateKey(pem);
    const publicKey = publicKeyHex(createPublicKey(this.#key));
    if (!publicKey) throw new Error("it is not an Ed25519 key");
    this.publicKey = publicKey;
  }

  /** Of the 32 bytes that are an Ed25519 key. */
  static fromSeed(seed: Uint8Array): Signer {
    const der = Buffer.concat([Buffer.from(PKCS8_HEAD, "hex"), seed]);
    const key = createPrivateKey({ key: der, format: "der", type: "pkcs8" });
    return new Signer(String(key.export({ type: "pkcs8", format: "pem" })));
  }

  sign(purpose: string, data: Uint8Array): Uint8Array {
    return sign(null, withPurpose(purpose, data), this.#key);
  }
}

/** Checks what a {@link Signer} signed. */
export class Verifier {
  readonly #key: KeyObject;

  constructor(publicKeyHex: string) {
    const x = Buffer.from(publicKeyHex, "hex").toString("base64url");
    this.#key = createPublicKey({ key: { kty: "OKP", crv: "Ed25519", x }, format: "jwk" });
  }

  verify(purpose: string, data: Uint8Array, signature: Uint8Array): boolean {
    return signature.length === 64 &&
      verify(null, withPurpose(purpose, data), this.#key, signature);
  }
}

function withPurpose(purpose: string, data: Uint8Array): Uint8Array {
  return Buffer.concat([Buffer.from(`${purpose}\0`), data]);
}
