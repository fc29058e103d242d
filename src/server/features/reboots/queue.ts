import { isDeepStrictEqual } from "node:util";
import { rebootVerdictNotice, type RebootWish } from "../../../contract/reboots.ts";
import type { Clock } from "../../../lib/clock.ts";
import { MusterError } from "../../../lib/errors.ts";
import { type Actor, envoyActor, SYSTEM } from "../../platform/caller.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Envoy, Registry } from "../envoys/mod.ts";
import type { Link } from "../link/mod.ts";
import { deletePlace, loadPlaces, type Place, savePlace } from "./store.ts";

export interface Deps {
  db: Database;
  envoys: Registry;
  link: Link;
  clock: Clock;
}

/**
 * Gives hosts their turns, in the order of asking. A turn has no time limit: a host that does not
 * come back must stop the rest from following it.
 */
export class RebootQueue {
  readonly #places: Map<string, Place>;
  /** Envoys that have said on their present stream that they still wait. */
  readonly #present = new Set<string>();

  constructor(private readonly deps: Deps) {
    this.#places = new Map(loadPlaces(deps.db).map((place) => [place.envoyId, place]));
  }

  list(): Place[] {
    return [...this.#places.values()].filter(({ released }) => !released);
  }

  hear(envoy: Envoy, wish: RebootWish | null): void {
    const old = this.#places.get(envoy.id);
    if (old && old.wish.id !== wish?.id) this.leave(envoy);
    if (!wish) return;
    const now = this.deps.clock();
    const kept = this.#places.get(envoy.id) ??
      { envoyId: envoy.id, askedAt: now, grantedAt: null, released: false };
    // One that is past waiting has a turn, even if a restored database knows nothing of it.
    const place = {
      ...kept,
      wish,
      grantedAt: kept.grantedAt ?? (wish.phase === "waiting" ? null : now),
    };
    if (!isDeepStrictEqual(place, old)) this.#save(place);
    this.#present.add(envoy.id);
    if (place.released || place.grantedAt !== null) this.#announce(place);
    else this.#advance(wish.group);
  }

  disconnected({ id }: Envoy): void {
    this.#present.delete(id);
  }

  /** The envoy has finished, no longer wants to reboot, or was revoked. */
  leave(envoy: Envoy): void {
    const place = this.#places.get(envoy.id);
    if (!place) return;
    this.deps.db.write((tx) => {
      deletePlace(tx, envoy.id);
      if (place.grantedAt === null || place.released) return;
      tx.audit(envoyActor(envoy), "reboot.end", envoy.hostname, { envoy_id: envoy.id });
    });
    this.#places.delete(envoy.id);
    this.#advance(place.wish.group);
  }

  release(envoy: Envoy, by: Actor): Place {
    const place = this.#places.get(envoy.id);
    if (!place || place.released) {
      throw new MusterError("notFound", `${envoy.hostname} is neither rebooting nor waiting to`);
    }
    this.#decide({ ...place, released: true }, by, "reboot.release");
    this.#advance(place.wish.group);
    return place;
  }

  #advance(group: string): void {
    const members = this.list().filter(({ wish }) => wish.group === group);
    const holders = members.filter(({ grantedAt }) => grantedAt !== null);
    for (const place of members) {
      if (place.grantedAt !== null || !this.#present.has(place.envoyId)) continue;
      // Where hosts disagree on the number, the most careful of those concerned is obeyed.
      if ([place, ...holders].some(({ wish }) => holders.length >= wish.at_once)) return;
      this.#decide({ ...place, grantedAt: this.deps.clock() }, SYSTEM, "reboot.grant");
      holders.push(place);
    }
  }

  #decide(place: Place, by: Actor, event: string): void {
    const { id, hostname } = this.deps.envoys.require(place.envoyId);
    const { group, reason } = place.wish;
    this.deps.db.write((tx) => {
      savePlace(tx, place);
      tx.audit(by, event, `${hostname}: ${reason}`, { envoy_id: id, group });
    });
    this.#places.set(id, place);
    this.#announce(place);
  }

  #save(place: Place): void {
    this.deps.db.write((tx) => savePlace(tx, place));
    this.#places.set(place.envoyId, place);
  }

  #announce({ envoyId, wish: { id }, released }: Place): void {
    const verdict = released ? "released" : "granted";
    this.deps.link.sessionOf(envoyId)?.notify(rebootVerdictNotice, { id, verdict });
  }
}
