import { Buffer } from "node:buffer";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod/v4";
import { syncFolder } from "../../../lib/atomic_file.ts";
import { sha256 } from "../../../lib/digest.ts";
import { describeError, MusterError, unlessMissing } from "../../../lib/errors.ts";
import { JsonFile } from "../../../lib/json_file.ts";
import { deriveKey, newKey, seal, unseal } from "../../../lib/sealing.ts";
import { SerialQueue } from "../../../lib/serial_queue.ts";
import { slicer } from "../../../lib/timers.ts";
import type { Secret, SecretBackend } from "./backend.ts";
import { KeyFile } from "./key_file.ts";
import { Keyring, type Keys } from "./keyring.ts";

export const KEYRING = "keyring.json";
const ENTRY_NAME = /^[0-9a-f]{64}\.json$/;
const entry = z.object({
  format: z.literal(1),
  path: z.string(),
  revision: z.string(),
  sealed: z.base64(),
});
type Entry = z.output<typeof entry>;

/** Secrets in a folder, one encrypted file each. Only their paths can be read without the keys. */
export class LocalStore implements SecretBackend {
  readonly hasFields = false;
  readonly #keyring: Keyring;
  readonly #queue = new SerialQueue();
  #keys: Keys | undefined;
  /** Why the key file did not open it. */
  #fault: unknown;

  constructor(private readonly folder: string, keyFile: string) {
    this.#keyring = new Keyring(join(folder, KEYRING), new KeyFile(keyFile));
  }

  get locked(): boolean {
    return this.#keys === undefined;
  }

  get hasPassphrase(): boolean {
    return this.#keyring.hasPassphrase;
  }

  /** Unlocks it if that takes no passphrase. A failure is told to whoever next needs a secret. */
  async start(): Promise<void> {
    if (!this.hasPassphrase) await this.unlock(undefined).catch((error) => (this.#fault = error));
  }

  read(path: string): Promise<Secret | undefined> {
    return this.#queue.run(() => Promise.resolve(this.#read(path)));
  }

  write(path: string, value: string): Promise<void> {
    const revision = crypto.randomUUID();
    return this.#queue.run(() => Promise.resolve(this.#write(path, { value, revision })));
  }

  remove(path: string): Promise<boolean> {
    return this.#queue.run(() => {
      this.#requireKeys();
      const removed = unlessMissing(() => Deno.removeSync(this.#fileOf(path).path) ?? true);
      syncFolder(this.folder);
      return Promise.resolve(removed ?? false);
    });
  }

  list(): Promise<string[]> {
    const paths = this.#entryNames()
      .flatMap((name) => new JsonFile(join(this.folder, name), entry).readIfSound()?.path ?? []);
    return Promise.resolve(paths.sort());
  }

  /** A key for another feature's data. It is the same for one purpose until the store is reset. */
  deriveKey(purpose: string): Buffer {
    return deriveKey(Buffer.from(this.#requireKeys().root, "base64"), purpose);
  }

  unlock(passphrase: string | undefined): Promise<void> {
    return this.#queue.run(() => this.#open(passphrase));
  }

  lock(): Promise<void> {
    return this.#queue.run(() => Promise.resolve(this.#close()));
  }

  /** Encrypts every secret with a new key, and puts that under a new passphrase or key file. */
  rotate(passphrases: { present?: string; next?: string }): Promise<void> {
    return this.#queue.run(async () => {
      await this.#open(passphrases.present);
      const { root, data } = this.#requireKeys();
      const pause = slicer();
      // All are read first, so that a damaged one is found while the old way in still stands.
      const secrets = new Map<string, Secret>();
      for (const path of await this.list()) {
        secrets.set(path, this.#read(path)!);
        await pause();
      }
      const fresh = newKey().toString("base64");
      await this.#keyring.protect({ root, data: [fresh, ...data] }, passphrases.next);
      this.#keys = { root, data: [fresh, ...data] };
      for (const [path, secret] of secrets) {
        this.#write(path, secret);
        await pause();
      }
      this.#keyring.save(this.#keys = { root, data: [fresh] });
    });
  }

  /** Starts afresh. The old files, which the old passphrase or key still opens, go into `aside`. */
  reset(aside: string, passphrase: string | undefined): Promise<string> {
    return this.#queue.run(async () => {
      const kept = join(this.folder, aside);
      Deno.mkdirSync(kept, { recursive: true, mode: 0o700 });
      unlessMissing(() => Deno.copyFileSync(this.#keyring.keyFile.path, join(kept, "secrets.key")));
      // The keyring goes last: secrets without one would keep a new store from being made.
      for (const name of [...this.#entryNames(), KEYRING]) {
        unlessMissing(() => Deno.renameSync(join(this.folder, name), join(kept, name)));
      }
      this.#close();
      this.#keyring.keyFile.remove();
      await this.#open(undefined);
      if (passphrase !== undefined) await this.#keyring.protect(this.#requireKeys(), passphrase);
      return kept;
    });
  }

  async #open(passphrase: string | undefined): Promise<void> {
    if (this.#keyring.exists) this.#keys = await this.#keyring.open(passphrase);
    else if (this.#entryNames().length > 0) {
      throw new MusterError("unavailable", `${join(this.folder, KEYRING)} is missing`, {
        hint: 'Put it back, or give the secrets up with "muster secrets reset".',
      });
    } else {
      Deno.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      this.#keys = this.#keyring.create();
    }
    this.#fault = undefined;
  }

  #close(): void {
    this.#keys = undefined;
    this.#keyring.close();
  }

  #requireKeys(): Keys {
    if (this.#keys) return this.#keys;
    if (this.#fault) throw new MusterError("unavailable", describeError(this.#fault));
    throw new MusterError("unavailable", "the secrets are locked", {
      hint: 'Run "muster secrets unlock".',
    });
  }

  #read(path: string): Secret | undefined {
    const { data } = this.#requireKeys();
    const file = this.#fileOf(path);
    const found = file.read();
    if (!found) return undefined;
    const { revision } = found;
    const sealed = Buffer.from(found.sealed, "base64");
    const value = data.values()
      .map((key) => unseal(Buffer.from(key, "base64"), sealed, contextOf(path, revision)))
      .find(Boolean);
    if (value) return { value: value.toString(), revision };
    throw new MusterError("invalid", `the secret "${path}" has been altered in ${file.path}`, {
      hint: "Set it again, or delete it.",
    });
  }

  #write(path: string, { value, revision }: Secret): void {
    const key = Buffer.from(this.#requireKeys().data[0], "base64");
    const sealed = seal(key, value, contextOf(path, revision)).toString("base64");
    this.#fileOf(path).write({ format: 1, path, revision, sealed });
  }

  #fileOf(path: string): JsonFile<Entry> {
    return new JsonFile(join(this.folder, `${sha256(path)}.json`), entry);
  }

  #entryNames(): string[] {
    return (unlessMissing(() => readdirSync(this.folder)) ?? []).filter((n) => ENTRY_NAME.test(n));
  }
}

/** With the path bound in, one secret's file cannot be made to pass for another's. */
function contextOf(path: string, revision: string): string {
  return JSON.stringify(["muster.secret.1", path, revision]);
}
