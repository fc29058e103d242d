import type { SecretsInput } from "../../../contract/policy_inputs.ts";
import { entryOf, isServerSecret } from "../../../contract/secret_path.ts";
import { describeError, hasStatus, MusterError, STATUS } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import { Masker } from "../../../lib/masker.ts";
import { type Place, type Problem, problemsError } from "../../../lib/problems.ts";
import { SerialQueue } from "../../../lib/serial_queue.ts";
import { slicer } from "../../../lib/timers.ts";
import { type Actor, SYSTEM } from "../../platform/caller.ts";
import type { Database, Tx } from "../../platform/database/database.ts";
import type { Events } from "../../platform/events.ts";
import { Denial, type Secret, type SecretBackend } from "../../platform/secrets/backend.ts";
import { findSighting, saveSighting } from "./store.ts";

interface Deps {
  db: Database;
  events: Events;
  secretBackend: SecretBackend;
  /** Those that `server.yaml` uses. */
  ownSecrets: ReadonlySet<string>;
  log: Log;
}

interface Rereading {
  /** To whom a rotation is put down. */
  actor?: Actor;
  /** It counts as rotated even if it has not changed. */
  anyway?: boolean;
}

/** The secrets that the trees being served name, in memory, so that a check-in reads no backend. */
export class SecretSupply {
  /** Another number whenever what {@link take} gives may have changed. */
  generation = 0;
  readonly #held = new Map<string, { value: string; rotations: number }>();
  /** Why each wanted secret is not held. */
  readonly #faults = new Map<string, string>();
  readonly #queue = new SerialQueue();
  readonly #listeners: (() => void)[] = [];
  #wanted: ReadonlySet<string> = new Set();

  constructor(private readonly deps: Deps) {}

  /** Why some envoys cannot be given their secrets, or empty. */
  get problem(): string {
    return this.#faults.values().next().value ?? "";
  }

  get wanted(): ReadonlySet<string> {
    return this.#wanted;
  }

  get missing(): string[] {
    return [...this.#faults.keys()];
  }

  /** The wanted secrets that share an entry with a path, and so rotate when it does. */
  kinOf(path: string): string[] {
    if (!this.deps.secretBackend.hasFields) return this.#wanted.has(path) ? [path] : [];
    return [...this.#wanted].filter((own) => entryOf(own) === entryOf(path));
  }

  /** Whether a tree or `server.yaml` names it. An entry's bare path may stand for any field. */
  inUse(path: string): boolean {
    const { secretBackend, ownSecrets } = this.deps;
    const named = (own: string): boolean => this.#wanted.has(own) || ownSecrets.has(own);
    if (named(path) || !secretBackend.hasFields) return named(path);
    return path === entryOf(path)
      ? [...this.#wanted, ...ownSecrets].some((own) => entryOf(own) === path)
      : named(entryOf(path));
  }

  onChange(listener: () => void): void {
    this.#listeners.push(listener);
  }

  /** What an envoy is sent, or `undefined` if any part of it cannot be had now. */
  take(used: string[], watched: string[]): Omit<SecretsInput, "policy"> | undefined {
    const all = [...used, ...watched];
    if (!all.every((path) => this.#held.has(path))) return undefined;
    return {
      values: Object.fromEntries(used.map((path) => [path, this.#held.get(path)!.value])),
      rotations: this.rotationsOf(all),
    };
  }

  /** How often each had rotated when it was last read. This needs no backend. */
  rotationsOf(paths: string[]): SecretsInput["rotations"] {
    return Object.fromEntries(
      [...new Set(paths)].sort().map((
        path,
      ) => [path, (this.#held.get(path) ?? findSighting(this.deps.db, path))?.rotations ?? 0]),
    );
  }

  /** Throws unless every secret that a tree names can be read now, and may be given to hosts. */
  async require(named: ReadonlyMap<string, readonly Place[]>): Promise<void> {
    const problems: Problem[] = [];
    for (const [path, places] of named) {
      try {
        await this.#read(path);
      } catch (error) {
        if (isOutage(error)) throw error;
        problems.push(...places.map((place) => ({ ...place, message: describeError(error) })));
      }
    }
    if (problems.length > 0) throw problemsError("the tree", problems);
  }

  /** Why a secret could not be given to a host now, if it could not. */
  faultOf(path: string): Promise<string | undefined> {
    return this.#read(path).then(() => undefined, describeError);
  }

  /** Holds these secrets from now on, and no others. */
  want(paths: Iterable<string>): Promise<void> {
    this.#wanted = new Set(paths);
    for (const kept of [this.#held, this.#faults]) {
      for (const path of kept.keys()) if (!this.#wanted.has(path)) kept.delete(path);
    }
    return this.reread([...this.#wanted].filter((path) => !this.#held.has(path)));
  }

  /** Reads secrets afresh. Through an outage what is held stays, since it is the last known. */
  reread(paths: Iterable<string>, how: Rereading = {}): Promise<void> {
    return this.#queue.run(async () => {
      const [generation, problem] = [this.generation, this.problem];
      const pause = slicer();
      let outage: unknown;
      for (const path of [...paths].filter((path) => this.#wanted.has(path))) {
        try {
          if (outage) throw outage;
          this.#hold(path, await this.#read(path), how);
        } catch (error) {
          if (!isOutage(error) && this.#held.delete(path)) this.generation++;
          if (isOutage(error) && !(error instanceof Denial)) outage = error;
          if (!this.#held.has(path)) this.#faults.set(path, describeError(error));
        }
        await pause();
      }
      if (this.problem && this.problem !== problem) {
        this.deps.log.warn("some envoys stay on their last policy", { error: this.problem });
      }
      if (this.generation !== generation) this.#listeners.forEach((listener) => listener());
    });
  }

  /** Hides the secrets that the trees and `server.yaml` use, as far as they can be read now. */
  async masker(): Promise<Masker> {
    const { ownSecrets, secretBackend } = this.deps;
    const own = await Promise.all(
      [...ownSecrets].map((path) => secretBackend.read(path).catch(() => undefined)),
    );
    return new Masker([...this.#held.values(), ...own].flatMap((secret) => secret?.value ?? []));
  }

  /** Raises the event of a rotation. Those of wanted secrets are noticed and raised here. */
  announce(tx: Tx, path: string, { name: by }: Actor): void {
    const summary = `The secret ${path} was rotated`;
    this.deps.events.emit(tx, { type: "secret.rotated", summary, details: { path, by } });
  }

  /** Drops every value, as when the store is locked, and notes why none can be read. */
  async forget(): Promise<void> {
    await this.#queue.run(() => Promise.resolve(this.#held.clear()));
    this.generation++;
    this.#listeners.forEach((listener) => listener());
    await this.reread(this.#wanted);
  }

  async #read(path: string): Promise<Secret> {
    const own = [...this.deps.ownSecrets].some((other) => entryOf(other) === entryOf(path));
    if (own || isServerSecret(path)) {
      throw new MusterError("invalid", `server.yaml uses "${path}", so no host may be given it`);
    }
    const secret = await this.deps.secretBackend.read(path);
    if (secret) return secret;
    throw new MusterError("notFound", `there is no secret "${path}"`, {
      hint: `Store it with "muster secrets set ${path}".`,
    });
  }

  #hold(path: string, { value, revision }: Secret, { actor = SYSTEM, anyway }: Rereading): void {
    const { db } = this.deps;
    const last = findSighting(db, path);
    const rotated = last !== undefined && (anyway || last.revision !== revision);
    const rotations = (last?.rotations ?? 0) + Number(rotated);
    if (rotated || !last) {
      db.write((tx) => {
        saveSighting(tx, path, { revision, rotations });
        if (!rotated) return;
        tx.audit(actor, "secret.rotated", path, { path });
        this.announce(tx, path, actor);
      });
    }
    if (rotated || !this.#held.has(path)) this.generation++;
    this.#held.set(path, { value, rotations });
    this.#faults.delete(path);
  }
}

function isOutage(error: unknown): boolean {
  return hasStatus(error, STATUS.unavailable);
}
