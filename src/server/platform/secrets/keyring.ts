import { Buffer } from "node:buffer";
import { z } from "zod/v4";
import { MusterError } from "../../../lib/errors.ts";
import { JsonFile } from "../../../lib/json_file.ts";
import { newKey, seal, unseal } from "../../../lib/sealing.ts";
import type { KeyFile } from "./key_file.ts";
import { newStretching, stretch, stretching } from "../../../lib/stretching.ts";

const CONTEXT = "muster.keyring.1";

const ringFile = z.object({
  format: z.literal(1),
  argon2id: stretching.optional(),
  sealed: z.base64(),
});
const keys = z.object({
  /** What other features' keys are derived from. It outlasts every rotation. */
  root: z.base64(),
  /** The first encrypts. Others are there only while a rotation is unfinished. */
  data: z.tuple([z.base64()], z.base64()),
});
export type Keys = z.output<typeof keys>;

/** The local store's keys, sealed under either a key file or a passphrase. */
export class Keyring {
  readonly #file: JsonFile<z.output<typeof ringFile>>;
  /** What {@link save} seals with. It is known only between an `open` or `protect` and a `close`. */
  #outer: { key: Buffer; argon2id?: z.output<typeof stretching> } | undefined;

  constructor(path: string, readonly keyFile: KeyFile) {
    this.#file = new JsonFile(path, ringFile);
  }

  get exists(): boolean {
    return this.#file.read() !== undefined;
  }

  get hasPassphrase(): boolean {
    return this.#file.readIfSound()?.argon2id !== undefined;
  }

  /** Makes the first keys. A key file that the operator has put in place is used as it is. */
  create(): Keys {
    const key = this.keyFile.read() ?? newKey();
    if (!this.keyFile.read()) this.keyFile.write(key);
    this.#outer = { key };
    const fresh: Keys = { root: newKey().toString("base64"), data: [newKey().toString("base64")] };
    this.save(fresh);
    return fresh;
  }

  async open(passphrase: string | undefined): Promise<Keys> {
    const { argon2id, sealed } = this.#file.read()!;
    const attempt = (key: Buffer | undefined): Keys | undefined => {
      const json = key && unseal(key, Buffer.from(sealed, "base64"), CONTEXT);
      if (json) this.#outer = { key, argon2id };
      return json && keys.parse(JSON.parse(json.toString()));
    };
    if (argon2id) {
      if (passphrase === undefined) throw new MusterError("invalid", '"passphrase" is required');
      const opened = attempt(await stretch(passphrase, argon2id));
      if (opened) return opened;
      throw new MusterError("forbidden", "that is not the passphrase");
    }
    const interrupted = attempt(this.keyFile.next.read());
    if (interrupted) this.keyFile.takeUpNext();
    const opened = interrupted ?? attempt(this.keyFile.read());
    if (opened) return opened;
    const fault = this.keyFile.read() ? "is not the key of these secrets" : "is missing";
    throw new MusterError("unavailable", `${this.keyFile.path} (secrets.key_file) ${fault}`, {
      hint: 'Put the right one back, or give the secrets up with "muster secrets reset".',
    });
  }

  /** Seals keys under a passphrase, or else a new key file. A crash leaves one way in or the other. */
  async protect(content: Keys, passphrase: string | undefined): Promise<void> {
    if (passphrase === undefined) {
      const key = newKey();
      this.keyFile.next.write(key);
      this.#outer = { key };
      this.save(content);
      return this.keyFile.takeUpNext();
    }
    const argon2id = newStretching();
    this.#outer = { key: await stretch(passphrase, argon2id), argon2id };
    this.save(content);
    this.keyFile.remove();
  }

  save(content: Keys): void {
    const { key, argon2id } = this.#outer!;
    const sealed = seal(key, JSON.stringify(content), CONTEXT).toString("base64");
    this.#file.write({ format: 1, argon2id, sealed });
  }

  close(): void {
    this.#outer = undefined;
  }
}
