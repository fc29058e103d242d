import { POLICY_DOCUMENT } from "../../../contract/config.ts";
import {
  LOOKUPS_DOCUMENT,
  type PolicyHeld,
  policyHeldNotice,
  SECRETS_DOCUMENT,
} from "../../../contract/policy_inputs.ts";
import type { DocumentBody } from "../../../contract/signed_document.ts";
import type { Clock } from "../../../lib/clock.ts";
import type { Signer } from "../../../lib/signing.ts";
import { slicer } from "../../../lib/timers.ts";
import type { Tree } from "../../../policy/tree/load.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Envoy, Registry } from "../envoys/mod.ts";
import type { Link, Session } from "../link/mod.ts";
import type { SecretSupply } from "../secrets/mod.ts";
import { blobChunks } from "./blob_store.ts";
import { Edition, type Parcel } from "./edition.ts";

interface Deps {
  db: Reader;
  envoys: Registry;
  link: Link;
  supply: SecretSupply;
  signer: Signer;
  clock: Clock;
}

/** What the envoys that a staged publish has not reached yet are served meanwhile. */
export interface HoldBack {
  base: Edition | undefined;
  admits(envoy: Envoy): boolean;
}

/** The envoys for which two editions differ. */
export interface Impact {
  affected: Envoy[];
  /** The hostnames that no block would match any more. */
  unmatched: string[];
}

/** Keeps each connected envoy supplied with its policy, its inputs and the files that it names. */
export class Distribution {
  /** `undefined` until a tree has loaded. Envoys are sent nothing, and keep what they have. */
  latest: Edition | undefined;
  #holdBack: HoldBack | undefined;
  /** The hashes of the inputs that each stream's envoy holds or has been sent. */
  readonly #offered = new WeakMap<Session, Record<string, string>>();
  /** What each stream's envoy had when it connected. */
  readonly #held = new WeakMap<Session, PolicyHeld>();
  #inputSerial = 0;

  constructor(private readonly deps: Deps) {
    const { db, link, supply } = deps;
    link.onCheckIn((session, { lookupsHash }) => {
      if (lookupsHash && !this.#offered.has(session)) {
        this.#offered.set(session, { [LOOKUPS_DOCUMENT]: lookupsHash });
      }
      this.#offer(session);
    });
    link.onNotice(policyHeldNotice, (session, held) => this.#held.set(session, held));
    link.contentSources.push((envoy, sha256) =>
      this.parcelFor(envoy)?.policy.content.has(sha256) ? blobChunks(db, sha256) : undefined
    );
    supply.onChange(() => {
      for (const edition of this.editions) edition.forgetParcels();
      void this.push();
    });
  }

  /** Those that some envoy may be served. */
  get editions(): Edition[] {
    return [this.latest, this.#holdBack?.base].filter((edition) => edition !== undefined);
  }

  /** What an envoy that is in no wave is served. */
  get general(): Edition | undefined {
    return this.#holdBack ? this.#holdBack.base : this.latest;
  }

  parcelFor(envoy: Envoy): Parcel | undefined {
    return this.#editionFor(envoy)?.parcelFor(envoy);
  }

  /** Makes a tree ready to serve, or to compare with what is served. */
  async prepare(tree: Tree): Promise<Edition> {
    const edition = new Edition(tree, this.deps.db, this.deps.supply);
    await edition.lookups.refresh(this.deps.envoys.active());
    return edition;
  }

  async impactOf(next: Edition): Promise<Impact> {
    const pause = slicer();
    const impact: Impact = { affected: [], unmatched: [] };
    for (const envoy of this.deps.envoys.active()) {
      const [before, after] = [this.parcelFor(envoy), next.parcelFor(envoy)];
      const same = before?.policy.body.hash === after.policy.body.hash &&
        before.lookups?.hash === after.lookups?.hash;
      if (!same) impact.affected.push(envoy);
      if (before?.policy.matched && !after.policy.matched) impact.unmatched.push(envoy.hostname);
      await pause();
    }
    return impact;
  }

  /** Serves an edition from this very moment. What it gives resolves when that has been pushed. */
  async serve(latest: Edition, holdBack?: HoldBack): Promise<void> {
    [this.latest, this.#holdBack] = [latest, holdBack];
    await this.deps.supply.want(
      this.editions.flatMap(({ served }) => [...served.tree.secrets.keys()]),
    );
    await this.push();
  }

  /** Sends each connected envoy whatever it lacks, without waiting for its check-in. */
  async push(): Promise<void> {
    const pause = slicer();
    for (const session of this.deps.link.sessions()) {
      this.#offer(session);
      await pause();
    }
  }

  /** The connected envoys that are sent nothing, since it would take them back in time. */
  ahead(): Envoy[] {
    return this.deps.link.sessions().filter((session) => {
      const edition = this.#editionFor(session.envoy);
      return edition && session.offeredPolicy !== undefined &&
        this.#isAhead(session, edition, edition.parcelFor(session.envoy));
    }).map(({ envoy }) => envoy);
  }

  /** Only a restore or a failover can make it so, and any new version ends it. */
  #isAhead(session: Session, { serial }: Edition, { policy, rotations }: Parcel): boolean {
    const held = this.#held.get(session);
    if (!held) return false;
    if (policy.body.hash !== session.offeredPolicy) return held.serial > serial;
    return held.secretsSerial > serial && held.rotations > rotations;
  }

  #editionFor(envoy: Envoy): Edition | undefined {
    return this.#holdBack?.admits(envoy) ? this.latest : this.general;
  }

  #offer(session: Session): void {
    const edition = this.#editionFor(session.envoy);
    if (!edition || session.offeredPolicy === undefined) return;
    const parcel = edition.parcelFor(session.envoy);
    if (this.#isAhead(session, edition, parcel)) return;
    const { policy: { body }, lookups, secrets, whole } = parcel;
    const isNew = body.hash !== session.offeredPolicy;
    // An envoy stays on its last policy until the next can be sent whole.
    if (isNew && !whole) return;
    if (isNew) this.#offered.set(session, {});
    if (lookups) this.#offerInput(session, LOOKUPS_DOCUMENT, lookups);
    if (secrets) this.#offerInput(session, SECRETS_DOCUMENT, secrets);
    if (!isNew) return;
    session.offeredPolicy = body.hash;
    session.sendDocument(this.deps.signer, { kind: POLICY_DOCUMENT, serial: edition.serial, body });
  }

  #offerInput(session: Session, kind: string, body: DocumentBody): void {
    const offered = this.#offered.get(session);
    if (offered?.[kind] === body.hash) return;
    this.#offered.set(session, { ...offered, [kind]: body.hash });
    const serial = this.#inputSerial = Math.max(this.deps.clock(), this.#inputSerial);
    session.sendDocument(this.deps.signer, { kind, serial, body });
  }
}
