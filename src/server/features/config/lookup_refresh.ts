import type { Log } from "../../../lib/log.ts";
import { Bell, sleep } from "../../../lib/timers.ts";
import type { Registry } from "../envoys/mod.ts";
import type { TraitChanges } from "../traits/mod.ts";
import type { Distribution } from "./distribution.ts";

interface Deps {
  envoys: Registry;
  traits: TraitChanges;
  distribution: Distribution;
  log: Log;
}

const SHORTEST_REST_MS = 100;
/** Resting this many times as long as a refresh took keeps it to a tenth of the server's time. */
const REST_RATIO = 9;

/** Works lookups out again when a host joins, is revoked, or changes a trait that they read. */
export class LookupRefresh {
  readonly #bell = new Bell();

  constructor(private readonly deps: Deps) {
    const { envoys, traits, distribution } = deps;
    envoys.onAdd(() => this.request());
    envoys.onChange((_, { revokedAt }) => revokedAt && this.request());
    traits.onChange((changed) => {
      const reads = (group: string): boolean =>
        distribution.editions.some(({ lookups }) => lookups.groups?.has(group));
      if (changed.some(reads)) this.request();
    });
  }

  request(): void {
    this.#bell.ring();
  }

  async run(signal: AbortSignal): Promise<void> {
    const { envoys, distribution, log } = this.deps;
    for (; !signal.aborted; await this.#bell.wait(Infinity, signal)) {
      const started = performance.now();
      try {
        for (const { lookups } of distribution.editions) {
          const { generation } = lookups;
          await lookups.refresh(envoys.active());
          if (lookups.generation !== generation) await distribution.push();
        }
      } catch (error) {
        log.error("could not refresh the lookups", { error });
        this.request();
      }
      await sleep(Math.max(SHORTEST_REST_MS, REST_RATIO * (performance.now() - started)), signal);
    }
  }
}
