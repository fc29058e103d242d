import { join } from "node:path";
import { type Envelope, envelope, type RefUpdate } from "../../contract/swarm_gitback.ts";
import { MusterError } from "../../lib/errors.ts";
import { Journal } from "../../lib/journal.ts";
import { SerialQueue } from "../../lib/serial_queue.ts";
import { BareRepository } from "./bare_repository.ts";
import { Ledger } from "./ledger.ts";
import { type RefChange, type Refs, refsOf, updatesFor } from "./refs.ts";

/**
 * One copy of a project, in a folder: its envelopes, and a bare repository with all that they name.
 *
 * To push: `takeObjects`, `updatesFor`, `signEnvelope` with `ledger.frontier`, then `accept`. To
 * catch up: give `ledger.landmarks()` to another replica's `lacking` and `bundleFor`, then `accept`.
 */
export class Replica {
  readonly repository: BareRepository;
  ledger: Ledger;
  refs: Refs = { shown: [], head: null, tips: new Map() };
  readonly #journal: Journal<Envelope>;
  readonly #queue = new SerialQueue();
  readonly #contains = (commit: string, ancestor: string): Promise<boolean> =>
    this.repository.contains(commit, ancestor);

  private constructor(readonly folder: string, readonly id: string, cwd: string | undefined) {
    this.repository = new BareRepository(join(folder, "repo.git"), cwd);
    this.#journal = new Journal(join(folder, "envelopes.jsonl"), (own) => envelope.parse(own));
    this.ledger = Ledger.of(id, this.#journal.read());
  }

  /** Makes it, if it is not there. One process at a time may have it open. */
  static async open(folder: string, id: string, { cwd }: { cwd?: string } = {}): Promise<Replica> {
    const replica = new Replica(folder, id, cwd);
    replica.repository.unlock();
    replica.refs = await refsOf(replica.ledger, replica.#contains);
    await replica.#show();
    return replica;
  }

  /** Of a push that is yet to be signed. They count for nothing until it is accepted. */
  takeObjects(bundle: string): Promise<void> {
    return this.#queue.run(() => this.repository.unbundle(bundle));
  }

  updatesFor(changes: readonly RefChange[]): Promise<RefUpdate[]> {
    return updatesFor(this.refs, changes, this.#contains);
  }

  /**
   * Verifies envelopes, and keeps those that stand, once all their objects are on the disk. Gives
   * how many were new, and how many it refused because their authors have been revoked.
   */
  accept(
    envelopes: readonly Envelope[],
    bundle?: string,
  ): Promise<{ taken: number; refused: number }> {
    return this.#queue.run(async () => {
      const { ledger, taken, refused } = this.ledger.with(envelopes);
      if (taken.length > 0) {
        if (!ledger.charter) throw new MusterError("conflict", "the project's founding is missing");
        const oids = objectsOf(taken);
        if (bundle && oids.length > 0) await this.repository.unbundle(bundle);
        await this.repository.pin(oids);
        const refs = await refsOf(ledger, this.#contains);
        this.#journal.append(taken);
        [this.ledger, this.refs] = [ledger, refs];
        await this.#show();
      }
      return { taken: taken.length, refused: refused.length };
    });
  }

  /** What a replica with these landmarks lacks, parents first; with `upTo`, only that far. */
  lacking(landmarks: readonly string[], upTo?: readonly string[]): Envelope[] {
    const { ledger } = this;
    const [known, allowed] = [ledger.ancestry(landmarks), upTo && ledger.ancestry(upTo)];
    return ledger.standing.filter(({ id }) => !known.has(id) && (allowed?.has(id) ?? true))
      .map(({ envelope }) => envelope);
  }

  /** Writes the objects that a replica with these landmarks needs for some envelopes. */
  bundleFor(
    path: string,
    { envelopes, landmarks }: { envelopes: readonly Envelope[]; landmarks: readonly string[] },
  ): Promise<void> {
    const known = this.ledger.ancestry(landmarks);
    const theirs = this.ledger.standing.filter(({ id }) => known.has(id));
    const haves = objectsOf(theirs.map(({ envelope }) => envelope));
    return this.repository.bundle(path, { wants: objectsOf(envelopes), haves });
  }

  tidy(): Promise<void> {
    return this.#queue.run(() => this.repository.tidy());
  }

  /** The ledger is what counts, so refs that git will not write stop nothing. */
  async #show(): Promise<void> {
    const { shown, head } = this.refs;
    await this.repository.show(new Map(shown.map(({ name, oid }) => [name, oid])), head)
      .catch(() => {});
  }
}

/** What the pushes among some envelopes point at. */
export function objectsOf(envelopes: readonly Envelope[]): string[] {
  return envelopes.flatMap(({ deed }) =>
    deed.kind === "push" ? deed.updates.flatMap(({ oid }) => oid ?? []) : []
  );
}
