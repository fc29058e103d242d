import { POLICY_DOCUMENT } from "../../../contract/config.ts";
import type { Signer } from "../../../lib/signing.ts";
import { slicer } from "../../../lib/timers.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Envoy } from "../envoys/mod.ts";
import type { Link, Session } from "../link/mod.ts";
import { blobChunks } from "./blob_store.ts";
import type { ServedPolicy, ServedTree } from "./served_tree.ts";

/** Keeps each connected envoy supplied with its policy, and with the files that it names. */
export class Distribution {
  /** `undefined` until a tree has loaded. Envoys are sent nothing, and keep what they have. */
  #current: { served: ServedTree; serial: number } | undefined;

  constructor(private readonly link: Link, private readonly signer: Signer, db: Reader) {
    link.onCheckIn((session) => this.#offer(session));
    link.contentSources.push((envoy, sha256) =>
      this.policyFor(envoy)?.content.has(sha256) ? blobChunks(db, sha256) : undefined
    );
  }

  get served(): ServedTree | undefined {
    return this.#current?.served;
  }

  policyFor({ hostname }: Envoy): ServedPolicy | undefined {
    return this.#current?.served.policyFor(hostname);
  }

  /** Serves a tree from now on, and pushes to the envoys whose policy it changes. */
  async serve(served: ServedTree, serial: number): Promise<void> {
    this.#current = { served, serial };
    const pause = slicer();
    for (const session of this.link.sessions()) {
      this.#offer(session);
      await pause();
    }
  }

  #offer(session: Session): void {
    if (!this.#current || session.offeredPolicy === undefined) return;
    const { body } = this.#current.served.policyFor(session.envoy.hostname);
    if (body.hash === session.offeredPolicy) return;
    session.offeredPolicy = body.hash;
    session.sendDocument(this.signer, {
      kind: POLICY_DOCUMENT,
      serial: this.#current.serial,
      body,
    });
  }
}
