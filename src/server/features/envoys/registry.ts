import { MusterError } from "../../../lib/errors.ts";
import { didYouMean } from "../../../lib/suggest.ts";
import { clip, compareText } from "../../../lib/text.ts";
import { nextTurn } from "../../../lib/timers.ts";
import type { Actor } from "../../platform/caller.ts";
import type { Database, Tx } from "../../platform/database/database.ts";
import type { Events } from "../../platform/events.ts";
import type { Envoy, EnvoyState } from "./envoy.ts";
import * as store from "./store.ts";

export type ChangeListener = (envoy: Envoy, changes: Partial<EnvoyState>) => void;

const FLUSH_SLICE = 1000;

/** Every envoy ever enrolled. Memory changes only once the database has. */
export class Registry {
  readonly #byId = new Map<string, Envoy>();
  readonly #byKey = new Map<string, Envoy>();
  /** The latest to have had each name, which is the live one if any is. */
  readonly #byHostname = new Map<string, Envoy>();
  readonly #unflushed = new Set<Envoy>();
  readonly #listeners: ChangeListener[] = [];
  readonly #onAdd: ((envoy: Envoy) => void)[] = [];
  #sorted: Envoy[] | undefined;

  constructor(private readonly db: Database, private readonly events: Events) {
    for (const envoy of store.loadEnvoys(db)) this.#index(envoy);
  }

  /** In hostname order, with the revoked ones, and without those that went to another bolt. */
  all(): readonly Envoy[] {
    return this.#sorted ??= [...this.#byId.values()].filter(({ movedTo }) => movedTo === null)
      .sort((a, b) => compareText(a.hostname, b.hostname));
  }

  /** In hostname order, without the revoked ones. */
  active(): Envoy[] {
    return this.all().filter(({ revokedAt }) => revokedAt === null);
  }

  withId(id: string): Envoy | undefined {
    return this.#byId.get(id);
  }

  withKey(publicKey: string): Envoy | undefined {
    return this.#byKey.get(publicKey);
  }

  /** The envoy that holds a hostname now. */
  holderOf(hostname: string): Envoy | undefined {
    const envoy = this.#byHostname.get(hostname);
    return envoy?.revokedAt === null ? envoy : undefined;
  }

  /** The last envoy to have had a hostname here, which may be gone. */
  lastNamed(hostname: string): Envoy | undefined {
    return this.#byHostname.get(hostname);
  }

  /** By id or hostname. Throws a 404. */
  require(reference: string): Envoy {
    const envoy = this.#byId.get(reference) ?? this.#byHostname.get(reference.toLowerCase());
    if (envoy) return envoy;
    const name = clip(reference, 253);
    const suggestion = didYouMean(name, this.#byHostname.keys());
    throw new MusterError("notFound", `there is no envoy "${name}"${suggestion}`);
  }

  /** Like {@link require}, and throws a 404 for one that went to another bolt. */
  requireHere(reference: string): Envoy {
    const envoy = this.require(reference);
    if (envoy.movedTo === null) return envoy;
    throw new MusterError("notFound", `${envoy.hostname} was moved to the bolt ${envoy.movedTo}`);
  }

  /** Like {@link requireHere}, and throws a 409 for one that is revoked. */
  requireActive(reference: string): Envoy {
    const envoy = this.requireHere(reference);
    if (envoy.revokedAt === null) return envoy;
    throw new MusterError("conflict", `${envoy.hostname} is revoked`);
  }

  certificateOf({ id }: Envoy): string {
    return store.certificateOf(this.db, id);
  }

  add(tx: Tx, fields: store.NewEnvoy): Envoy {
    const envoy = store.insertEnvoy(tx, fields);
    this.events.emit(tx, {
      type: "envoy.enrolled",
      summary: `${envoy.hostname} enrolled`,
      envoy,
      details: { ip: envoy.ip },
    });
    tx.afterCommit(() => {
      this.#index(envoy);
      for (const listener of this.#onAdd) listener(envoy);
    });
    return envoy;
  }

  /** Takes an envoy from another bolt. It may have been here before. */
  adopt(tx: Tx, fields: store.NewEnvoy & store.Times, state: Partial<EnvoyState>): void {
    const envoy = this.#byId.get(fields.id) ?? store.insertEnvoy(tx, fields);
    const { lastSeen, lastRunAt } = fields;
    store.saveTimes(tx, fields);
    tx.afterCommit(() => Object.assign(envoy, { lastSeen, lastRunAt }));
    this.renew(tx, envoy, fields);
    this.welcome(tx, envoy, state);
  }

  /** Gives an envoy up to another bolt. Its history stays. */
  release(tx: Tx, envoy: Envoy, { to, now }: { to: string; now: number }): void {
    tx.afterCommit(() => this.#sorted = undefined);
    this.update(tx, envoy, { revokedAt: now, movedTo: to });
    this.events.clearEnvoy(tx, envoy.id, `${envoy.hostname} was moved to the bolt ${to}`);
  }

  /** Undoes {@link release}. */
  welcome(tx: Tx, envoy: Envoy, state: Partial<EnvoyState> = {}): void {
    tx.afterCommit(() => this.#index(envoy));
    this.update(tx, envoy, { ...state, revokedAt: null, movedTo: null });
    tx.afterCommit(() => this.#onAdd.forEach((listener) => listener(envoy)));
  }

  /** Makes envoys converge, now or when they next connect. */
  requestUpdate(tx: Tx, chosen: Envoy[]): void {
    for (const envoy of chosen) this.update(tx, envoy, { updateSerial: envoy.updateSerial + 1 });
  }

  update(tx: Tx, envoy: Envoy, changes: Partial<EnvoyState>): void {
    store.patchState(tx, envoy.id, changes);
    tx.afterCommit(() => {
      Object.assign(envoy, changes);
      for (const listener of this.#listeners) listener(envoy, changes);
    });
  }

  renew(tx: Tx, envoy: Envoy, renewal: store.Renewal): void {
    store.saveCertificate(tx, envoy.id, renewal);
    const { certificateExpiresAt } = renewal;
    tx.afterCommit(() => Object.assign(envoy, { certificateExpiresAt }));
  }

  revoke(tx: Tx, envoy: Envoy, { by, now }: { by: Actor; now: number }): void {
    this.update(tx, envoy, { revokedAt: now });
    tx.audit(by, "envoy.revoke", envoy.hostname, { envoy_id: envoy.id });
    this.events.clearEnvoy(tx, envoy.id, `${envoy.hostname} was revoked`);
  }

  /** Calls `listener` after each committed {@link add} or {@link welcome}. */
  onAdd(listener: (envoy: Envoy) => void): void {
    this.#onAdd.push(listener);
  }

  /** Calls `listener` after each committed {@link update}. */
  onChange(listener: ChangeListener): void {
    this.#listeners.push(listener);
  }

  /** Notes, in memory only, that an envoy was heard from and when its last run ended. */
  touch(envoy: Envoy, now: number, lastRunAt: number): void {
    envoy.lastSeen = now;
    if (lastRunAt > 0) envoy.lastRunAt = Math.round(Math.min(lastRunAt, now));
    this.#unflushed.add(envoy);
  }

  /** Writes the times that {@link touch} has noted. */
  async flush(): Promise<void> {
    const envoys = [...this.#unflushed];
    while (envoys.length > 0) {
      const slice = envoys.splice(0, FLUSH_SLICE);
      this.db.write((tx) => slice.forEach((envoy) => store.saveTimes(tx, envoy)), { minor: true });
      for (const envoy of slice) this.#unflushed.delete(envoy);
      await nextTurn();
    }
  }

  #index(envoy: Envoy): void {
    this.#byId.set(envoy.id, envoy);
    this.#byKey.set(envoy.publicKey, envoy);
    if (!this.holderOf(envoy.hostname)) this.#byHostname.set(envoy.hostname, envoy);
    this.#sorted = undefined;
  }
}
