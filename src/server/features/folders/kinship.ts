import { isDeepStrictEqual } from "node:util";
import type { Kin } from "../../../contract/swarm_sync.ts";
import { compareText } from "../../../lib/text.ts";

/** Which accounts have shown the same key. */
export class Kinship {
  readonly #byEnvoy = new Map<string, Kin[]>();
  readonly #byKey = new Map<string, Set<Kin>>();

  /** Gives the envoys for which that changes anything. */
  set(envoyId: string, heard: Kin[]): string[] {
    const before = this.#byEnvoy.get(envoyId) ?? [];
    // A keeper that is restarting reports no folder, and will be needed again with the server away.
    const now = heard.map((own) => {
      const known = before.find(({ user, key }) => user === own.user && key === own.key);
      return own.kinds.length === 0 && known || own;
    });
    if (isDeepStrictEqual(before, now)) return [];
    for (const own of before) this.#byKey.get(own.key)!.delete(own);
    for (const own of now) {
      this.#byKey.set(own.key, (this.#byKey.get(own.key) ?? new Set()).add(own));
    }
    this.#byEnvoy.set(envoyId, now);
    return [envoyId, ...this.#sharing([...before, ...now]).map(({ envoy_id }) => envoy_id)];
  }

  /** Every account that has the key of one of an envoy's users. */
  of(envoyId: string): Kin[] {
    return this.#sharing(this.#byEnvoy.get(envoyId) ?? []).filter(({ kinds }) => kinds.length > 0)
      .sort((a, b) => compareText(a.hostname, b.hostname) || compareText(a.user, b.user));
  }

  #sharing(some: readonly Kin[]): Kin[] {
    return [...new Set(some.map(({ key }) => key))].flatMap((key) => [...this.#byKey.get(key)!]);
  }
}
