import {
  documentBody,
  signDocument,
  type StoredDocument,
  toStored,
} from "../../../contract/signed_document.ts";
import { TRUST_DOCUMENT, type TrustBundle } from "../../../contract/trust_bundle.ts";
import type { Clock } from "../../../lib/clock.ts";
import { SYSTEM } from "../../platform/caller.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Migrations } from "../../platform/database/migrations.ts";
import type { SigningKeys } from "../../platform/pki/signing_keys.ts";
import type { Link } from "../link/mod.ts";

export const trustMigrations: Migrations = {
  owner: "trust",
  steps: ["CREATE TABLE trust_bundles (version INTEGER PRIMARY KEY, hash TEXT NOT NULL) STRICT;"],
};

interface Deps {
  db: Database;
  link: Link;
  keys: SigningKeys;
  /** Where envoys reach this server. */
  addresses: TrustBundle["servers"][number];
  ca: string;
  clock: Clock;
}

export interface Trust {
  /** The current bundle, signed for one envoy. */
  bundleFor(envoyId: string): StoredDocument;
}

/** The trust bundle. It gets a new version when what it says changes, and envoys are sent that. */
export function createTrust({ db, link, keys, addresses, ca, clock }: Deps): Trust {
  const bundle: TrustBundle = {
    servers: [addresses],
    cas: [ca],
    trust_keys: [keys.trust.publicKey],
    policy_keys: [keys.policy.publicKey],
    release_keys: [keys.release.publicKey],
  };
  const body = documentBody(bundle);

  const serial = db.write((tx) => {
    const last = tx.get<{ version: number; hash: string }>(
      "SELECT * FROM trust_bundles ORDER BY version DESC LIMIT 1",
    );
    if (last?.hash === body.hash) return last.version;
    // A time, so that a change made after restoring an old backup is still the newest.
    const version = Math.max(clock(), (last?.version ?? 0) + 1);
    tx.run("INSERT INTO trust_bundles VALUES (?, ?)", version, body.hash);
    if (last) tx.audit(SYSTEM, "trust.update", `envoys now dial ${addresses.grpc}`, bundle);
    return version;
  });

  link.onConnect((session, { trustVersion }) => {
    if (trustVersion < serial) {
      session.sendDocument(keys.trust, { kind: TRUST_DOCUMENT, serial, body });
    }
  });
  return {
    bundleFor: (envoyId) =>
      toStored(signDocument(keys.trust, { kind: TRUST_DOCUMENT, envoyId, serial }, body)),
  };
}
