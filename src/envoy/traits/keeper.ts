import { Buffer } from "node:buffer";
import { groupHash, TRAITS_LIMIT_BYTES, type TraitsUpdate } from "../../contract/traits.ts";
import { formatBytes } from "../../lib/bytes.ts";
import type { Clock } from "../../lib/clock.ts";
import { sha256 } from "../../lib/digest.ts";
import { formatDuration, MINUTE, SECOND } from "../../lib/duration.ts";
import { describeError } from "../../lib/errors.ts";
import { clip } from "../../lib/text.ts";
import { settlesWithin, sleep } from "../../lib/timers.ts";
import { Programs } from "../resources/system/programs.ts";
import type { CollectedTraits, Selection } from "./collect.ts";
import { type Collector, COLLECTORS } from "./collectors.ts";
import { type Group, Probe } from "./probe.ts";

/** One group may not crowd the others out of what the server accepts. */
const GROUP_LIMIT_BYTES = TRAITS_LIMIT_BYTES / 4;
const RETRY_MS = 5 * MINUTE;
const COSTLY_DELAY_MS = 5 * MINUTE;
const TICK_MS = 15 * SECOND;

interface Deps {
  clock: Clock;
  collectors?: Readonly<Record<string, Collector>>;
}

/** Keeps each group of traits as fresh as its collector asks. */
export class TraitKeeper {
  readonly #clock: Clock;
  readonly #collectors: Map<string, Collector>;
  readonly #held = new Map<string, { value: Group; hash: string; at: number; lastsMs: number }>();
  readonly #refreshing = new Map<string, Promise<void>>();
  /** Collectors that have not returned, even after their timeout. They are not started again. */
  readonly #busy = new Map<string, AbortController>();

  constructor({ clock, collectors = COLLECTORS }: Deps) {
    this.#clock = clock;
    this.#collectors = new Map(Object.entries(collectors));
  }

  /** Of all that has been collected so far. */
  get hash(): string {
    return this.held("all").hash;
  }

  /** The groups that are not slow to collect. */
  get quickGroups(): string[] {
    return [...this.#collectors].filter(([, { slow }]) => !slow).map(([name]) => name);
  }

  /** The groups that are not costly to collect. */
  get cheapGroups(): string[] {
    return [...this.#collectors].filter(([, { costly }]) => !costly).map(([name]) => name);
  }

  /** These groups, collected again if they are due. The hash covers them and no others. */
  async current(groups: Selection): Promise<CollectedTraits> {
    await Promise.all(this.#named(groups).map((name) => this.#refresh(name)));
    return this.held(groups);
  }

  /** One group, from a collection that begins no earlier than this call. */
  async afresh(group: string): Promise<CollectedTraits> {
    await this.#refreshing.get(group);
    const held = this.#held.get(group);
    if (held) held.lastsMs = 0;
    return await this.current([group]);
  }

  /** These groups as they were last collected. */
  held(groups: Selection): CollectedTraits {
    const names = this.#named(groups).filter((name) => this.#held.has(name));
    return {
      traits: Object.fromEntries(names.map((name) => [name, this.#held.get(name)!.value])),
      hash: sha256(names.map((name) => `${name} ${this.#held.get(name)!.hash}`).join()),
    };
  }

  /** What a server that holds groups with these hashes lacks. */
  updateFor(have: Readonly<Record<string, string>>): TraitsUpdate {
    const differing = [...this.#held].filter(([name, { hash }]) => have[name] !== hash);
    return {
      hash: this.hash,
      changed: Object.fromEntries(differing.map(([name, { value }]) => [name, value])),
      removed: Object.keys(have).filter((name) => !this.#collectors.has(name)),
    };
  }

  /** Makes the cheap groups due within a minute of its last collection, since the host has changed. */
  hasten(): void {
    for (const name of this.cheapGroups) {
      const held = this.#held.get(name);
      if (held) held.lastsMs = Math.min(held.lastsMs, MINUTE);
    }
  }

  /** Collects what falls due, until `signal` aborts. The first round waits, to spare start-up. */
  async keepFresh(signal: AbortSignal, changed: () => void): Promise<void> {
    const costlyFrom = this.#clock() + COSTLY_DELAY_MS;
    for (await sleep(TICK_MS, signal); !signal.aborted; await sleep(TICK_MS, signal)) {
      const before = this.hash;
      const groups = this.#clock() < costlyFrom ? this.cheapGroups : "all";
      void this.current(groups).then(() => this.hash !== before && changed());
    }
  }

  /** Adds, changes or removes a group's collector. The group is due at once. */
  replace(name: string, collector: Collector | undefined): void {
    this.#busy.get(name)?.abort();
    for (const own of [this.#collectors, this.#held, this.#refreshing, this.#busy]) {
      own.delete(name);
    }
    if (collector) this.#collectors.set(name, collector);
  }

  /** Ends the programs that collectors are running. */
  stop(): void {
    for (const running of this.#busy.values()) running.abort();
  }

  #named(groups: Selection): string[] {
    return [...this.#collectors.keys()].filter((name) => groups === "all" || groups.includes(name));
  }

  #refresh(name: string): Promise<void> | undefined {
    const held = this.#held.get(name);
    // A clock that was set back makes it due as well.
    if (held && Math.abs(this.#clock() - held.at) < held.lastsMs) return undefined;
    if (!this.#refreshing.has(name) && !this.#busy.has(name)) {
      this.#refreshing.set(name, this.#renew(name));
    }
    return this.#refreshing.get(name);
  }

  async #renew(name: string): Promise<void> {
    const collector = this.#collectors.get(name)!;
    let value: Group;
    let lastsMs = collector.everyMs;
    try {
      value = await this.#collect(name, collector);
    } catch (error) {
      // The last values stay, so that a passing failure does not flip what a policy decides.
      value = { ...this.#held.get(name)?.value, error: clip(describeError(error), 500) };
      lastsMs = Math.min(lastsMs, RETRY_MS);
    }
    if (this.#collectors.get(name) !== collector) return;
    this.#refreshing.delete(name);
    this.#held.set(name, {
      value,
      hash: groupHash(JSON.stringify(value)),
      at: this.#clock(),
      lastsMs,
    });
  }

  async #collect(name: string, { collect, timeoutMs }: Collector): Promise<Group> {
    const running = new AbortController();
    this.#busy.set(name, running);
    const work = Promise.try(collect, new Probe(new Programs(running.signal)))
      .finally(() => this.#busy.get(name) === running && this.#busy.delete(name));
    if (!await settlesWithin(work, timeoutMs)) {
      running.abort();
      throw new Error(`timed out after ${formatDuration(timeoutMs)}`);
    }
    const value = await work;
    if (Buffer.byteLength(JSON.stringify(value)) <= GROUP_LIMIT_BYTES) return value;
    throw new Error(`larger than ${formatBytes(GROUP_LIMIT_BYTES)}`);
  }
}
