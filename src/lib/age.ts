/** Encryption in the age format, whose files the `age` program opens too. */
import { describeError, MusterError } from "./errors.ts";

type Bytes = ReadableStream<Uint8Array>;
export type Transform = (bytes: Bytes) => Promise<Bytes>;

export const AGE_RECIPIENT = /^age1[0-9a-z]{58,}$/;
export const AGE_MAGIC = "age-encryption.org/";

export async function newIdentity(): Promise<{ identity: string; recipient: string }> {
  const { generateX25519Identity, identityToRecipient } = await import("age-encryption");
  const identity = await generateX25519Identity();
  return { identity, recipient: await identityToRecipient(identity) };
}

/** Throws a 400 for a recipient with a slip in it. */
export async function encrypterFor(recipient: string): Promise<Transform> {
  const encrypter = new (await import("age-encryption")).Encrypter();
  try {
    encrypter.addRecipient(recipient);
  } catch (cause) {
    throw new MusterError("invalid", `"${recipient}" is not an age recipient`, { cause });
  }
  return (bytes) => encrypter.encrypt(bytes);
}

/** `keyFile` is the text of one, as `age-keygen` writes it. */
export async function decrypterFor(keyFile: string): Promise<Transform> {
  const decrypter = new (await import("age-encryption")).Decrypter();
  const identities = keyFile.match(/AGE-SECRET-KEY-[0-9A-Z-]+/gi) ?? [];
  try {
    for (const identity of identities) decrypter.addIdentity(identity.toUpperCase());
  } catch {
    // The library's message would show the key.
    throw new MusterError("invalid", "the key has a slip in it");
  }
  if (identities.length === 0) throw new MusterError("invalid", "the file holds no AGE-SECRET-KEY");
  return (bytes) =>
    decrypter.decrypt(bytes).catch((cause) => {
      throw new MusterError("invalid", `that key does not open it: ${describeError(cause)}`);
    });
}
