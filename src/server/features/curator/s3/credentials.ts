import { createHmac, randomBytes } from "node:crypto";
import type { S3Credential } from "../../../../contract/swarm_curator.ts";
import { type Clock, timestamp } from "../../../../lib/clock.ts";
import { MusterError } from "../../../../lib/errors.ts";
import { globMatcher } from "../../../../lib/glob.ts";
import { Signer } from "../../../../lib/signing.ts";
import { clip } from "../../../../lib/text.ts";
import type { Actor } from "../../../platform/caller.ts";
import type { Database } from "../../../platform/database/database.ts";
import type { SecretBackend } from "../../../platform/secrets/backend.ts";
import { LocalStore } from "../../../platform/secrets/local_store.ts";
import * as store from "../store.ts";

/** Whether a scope such as `write:app-*` allows something with an artifact. Writers may read. */
export function allows(scope: string, need: "read" | "write", artifact: string): boolean {
  const [level, glob = "*"] = scope.split(":");
  return (level === "write" || need === "read") && globMatcher(glob)(artifact);
}

/** The keys of the S3 endpoint. Their secrets are derived each time, and never stored. */
export class Credentials {
  constructor(
    private readonly deps: { db: Database; secretBackend: SecretBackend; clock: Clock },
  ) {}

  create(
    { name, scope }: { name: string; scope: string },
    by: Actor,
  ): S3Credential & { secret_access_key: string } {
    const access_key_id = `MSTR${randomBytes(8).toString("hex").toUpperCase()}`;
    const secret_access_key = this.secretOf(access_key_id);
    const credential = { access_key_id, name, scope, created_at: timestamp(this.deps.clock()) };
    this.deps.db.write((tx) => {
      store.saveCredential(tx, credential);
      tx.audit(by, "swarm.curator.s3_credential.create", `${name}: ${scope}`, { access_key_id });
    });
    return { ...credential, secret_access_key };
  }

  list(): S3Credential[] {
    this.#local();
    return store.listCredentials(this.deps.db);
  }

  find(id: string): S3Credential | undefined {
    return store.findCredential(this.deps.db, id);
  }

  revoke(id: string, by: Actor): S3Credential {
    this.#local();
    const credential = this.find(id);
    if (!credential) throw new MusterError("notFound", `there is no S3 key "${clip(id, 64)}"`);
    this.deps.db.write((tx) => {
      store.deleteCredential(tx, id);
      tx.audit(by, "swarm.curator.s3_credential.revoke", credential.name, { access_key_id: id });
    });
    return credential;
  }

  secretOf(id: string): string {
    const root = this.#local().deriveKey("curator s3 credentials");
    return createHmac("sha256", root).update(id).digest("hex").slice(0, 40);
  }

  /** The server's own puddle, which publishes what is uploaded. */
  publisher(): Signer {
    return Signer.fromSeed(this.#local().deriveKey("curator publisher"));
  }

  #local(): LocalStore {
    if (this.deps.secretBackend instanceof LocalStore) return this.deps.secretBackend;
    throw new MusterError("unavailable", 'S3 credentials need "secrets.backend: local"');
  }
}
