import type { SecretsStatus } from "../../../contract/secrets.ts";
import { type Clock, timestamp } from "../../../lib/clock.ts";
import { hasStatus, MusterError, STATUS } from "../../../lib/errors.ts";
import type { SecretBackend } from "../../platform/secrets/backend.ts";
import { LocalStore } from "../../platform/secrets/local_store.ts";

/** What a {@link SecretsDesk} needs of the server around it, or of its stand-in when none runs. */
export interface Office {
  backend: SecretBackend;
  clock: Clock;
  record(eventType: string, summary: string, payload?: object): void;
  inUse(path: string): boolean;
  /** Some secrets, or with no path any, may be other than they were. Gives the envoys affected. */
  changed(path?: string): Promise<number>;
  /** A secret that had a value was given another. */
  replaced?(path: string): void;
  /** No value may be kept any longer. */
  closed(): Promise<void>;
  problem(): string;
}

type Named = { path: string };
type Passphrases = { passphrase?: string; new_passphrase?: string };

/** What an admin can do with secrets. Each method is the route of the same name. */
export class SecretsDesk {
  constructor(private readonly office: Office) {}

  secretsStatus(): Promise<SecretsStatus> {
    const { backend, problem } = this.office;
    const local = backend instanceof LocalStore;
    return Promise.resolve({
      backend: local ? "local" : "vault",
      locked: local && backend.locked,
      passphrase: local && backend.hasPassphrase,
      problem: problem(),
    });
  }

  async listSecrets(): Promise<{ secrets: (Named & { in_use: boolean })[] }> {
    const paths = await this.office.backend.list();
    return { secrets: paths.map((path) => ({ path, in_use: this.office.inUse(path) })) };
  }

  async getSecret({ path }: Named): Promise<Named & { value: string }> {
    const secret = await this.office.backend.read(path);
    if (!secret) throw missing(path);
    this.office.record("secret_accessed", path, { path });
    return { path, value: secret.value };
  }

  async setSecret(
    { path, value }: Named & { value: string },
  ): Promise<Named & { changed: boolean; affected: number }> {
    const { backend, record, changed } = this.office;
    // One that is damaged may be written over.
    const before = await backend.read(path).catch((error) => {
      if (hasStatus(error, STATUS.unavailable)) throw error;
    });
    const differs = before?.value !== value;
    if (differs) {
      await backend.write(path, value);
      record("secret.set", path, { path });
      if (before) this.office.replaced?.(path);
    }
    return { path, changed: differs, affected: await changed(path) };
  }

  async deleteSecret(
    { path, force }: Named & { force?: boolean },
  ): Promise<Named & { deleted: true }> {
    const { backend, record, inUse, changed } = this.office;
    if (inUse(path) && !force) {
      throw new MusterError("conflict", `the secret "${path}" is in use`, {
        hint: "Take it out of the tree or server.yaml first, or delete it with --force.",
      });
    }
    if (!await backend.remove(path)) throw missing(path);
    record("secret.delete", path, { path });
    await changed(path);
    return { path, deleted: true };
  }

  async lockSecrets(): Promise<SecretsStatus> {
    await this.#local().lock();
    await this.office.closed();
    this.office.record("secrets_locked", "the local store");
    return this.secretsStatus();
  }

  async unlockSecrets({ passphrase }: Passphrases): Promise<SecretsStatus> {
    await this.#attempt(this.#local().unlock(passphrase));
    this.office.record("secrets_unlocked", "the local store");
    await this.office.changed();
    return this.secretsStatus();
  }

  async rotateSecrets({ passphrase, new_passphrase }: Passphrases): Promise<SecretsStatus> {
    await this.#attempt(this.#local().rotate({ present: passphrase, next: new_passphrase }));
    this.office.record("secrets_passphrase_rotated", `now under ${guardOf(new_passphrase)}`);
    await this.office.changed();
    return this.secretsStatus();
  }

  async resetSecrets(
    { new_passphrase }: Passphrases,
  ): Promise<SecretsStatus & { set_aside: string }> {
    const name = `reset-${timestamp(this.office.clock()).replace(/[-:]/g, "")}`;
    const set_aside = await this.#local().reset(name, new_passphrase);
    await this.office.closed();
    const summary = `an empty store under ${guardOf(new_passphrase)}`;
    this.office.record("secrets_passphrase_reset", summary, { set_aside });
    return { ...await this.secretsStatus(), set_aside };
  }

  async #attempt(opening: Promise<void>): Promise<void> {
    try {
      await opening;
    } catch (error) {
      const wrong = hasStatus(error, STATUS.forbidden);
      if (wrong) this.office.record("secrets_unlock_failed", "a wrong passphrase");
      throw error;
    }
  }

  #local(): LocalStore {
    if (this.office.backend instanceof LocalStore) return this.office.backend;
    throw new MusterError("conflict", "this is for the local store, and the backend is Vault", {
      hint: "Seal, unseal and rekey Vault with its own tools.",
    });
  }
}

function guardOf(passphrase: string | undefined): string {
  return passphrase === undefined ? "a key file" : "a passphrase";
}

function missing(path: string): MusterError {
  return new MusterError("notFound", `there is no secret "${path}"`);
}
