import {
  documentBody,
  signDocument,
  type StoredDocument,
  toStored,
} from "../../../contract/signed_document.ts";
import { TRUST_DOCUMENT, type TrustBundle } from "../../../contract/trust_bundle.ts";
import type { Clock } from "../../../lib/clock.ts";
import { slicer } from "../../../lib/timers.ts";
import { SYSTEM } from "../../platform/caller.ts";
import type { Database, Tx } from "../../platform/database/database.ts";
import type { Migrations } from "../../platform/database/migrations.ts";
import type { SigningKeys } from "../../platform/pki/signing_keys.ts";
import type { Link, OutgoingDocument } from "../link/mod.ts";

export const trustMigrations: Migrations = {
  owner: "trust",
  steps: ["CREATE TABLE trust_bundles (version INTEGER PRIMARY KEY, hash TEXT NOT NULL) STRICT;"],
};

type Addresses = TrustBundle["servers"][number];
type Bolts = NonNullable<TrustBundle["bolts"]>;

interface Deps {
  db: Database;
  link: Link;
  keys: SigningKeys;
  /** Where envoys reach this server. */
  addresses: Addresses;
  ca: string;
  clock: Clock;
}

export interface Trust {
  /** The current bundle, signed for one envoy. */
  bundleFor(envoyId: string): StoredDocument;
  /** Puts a bundle in force that names these servers after this one. A standby puts none. */
  announce(others: Addresses[]): void;
  /** Has the bundle name the spanner's other bolts, from the time that there is one. */
  introduce(bolts: Bolts): void;
}

/** The trust bundle. It gets a new version when what it says changes, and envoys are sent that. */
export function createTrust({ db, link, keys, addresses, ca, clock }: Deps): Trust {
  let current: OutgoingDocument | undefined;
  let standbys: Addresses[] | undefined;
  let bolts: Bolts = [];
  link.onConnect((session, { trustVersion }) => {
    if (current && trustVersion < current.serial) session.sendDocument(keys.trust, current);
  });

  const versionOf = (tx: Tx, bundle: TrustBundle, hash: string): number => {
    const last = tx.get<{ version: number; hash: string }>(
      "SELECT * FROM trust_bundles ORDER BY version DESC LIMIT 1",
    );
    if (last?.hash === hash) return last.version;
    // A time, so that a change made after restoring an old backup is still the newest.
    const version = Math.max(clock(), (last?.version ?? 0) + 1);
    tx.run("INSERT INTO trust_bundles VALUES (?, ?)", version, hash);
    const dialled = bundle.servers.map(({ grpc }) => grpc).join(", then ");
    if (last) tx.audit(SYSTEM, "trust.update", `envoys now dial ${dialled}`, bundle);
    return version;
  };
  return {
    bundleFor(envoyId): StoredDocument {
      const { kind, serial, body } = current!;
      return toStored(signDocument(keys.trust, { kind, envoyId, serial }, body));
    },
    announce(others): void {
      standbys = others;
      putInForce();
    },
    introduce(others): void {
      bolts = others;
      putInForce();
    },
  };

  function putInForce(): void {
    if (!standbys) return;
    const bundle: TrustBundle = {
      servers: [addresses, ...standbys],
      cas: [ca],
      trust_keys: [keys.trust.publicKey],
      policy_keys: [keys.policy.publicKey],
      release_keys: [keys.release.publicKey],
      bolts: bolts.length > 0 ? bolts : undefined,
    };
    const body = documentBody(bundle);
    if (body.hash === current?.body.hash) return;
    const serial = db.write((tx) => versionOf(tx, bundle, body.hash));
    current = { kind: TRUST_DOCUMENT, serial, body };
    void tellAll(current);
  }

  async function tellAll(document: OutgoingDocument): Promise<void> {
    const pause = slicer();
    for (const session of link.sessions()) {
      session.sendDocument(keys.trust, document);
      await pause();
    }
  }
}
