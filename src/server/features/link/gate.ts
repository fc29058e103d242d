import { availableParallelism, totalmem } from "node:os";
import process from "node:process";
import { KIB } from "../../../lib/bytes.ts";
import { MusterError } from "../../../lib/errors.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Envoy } from "../envoys/mod.ts";
import type { Meters } from "./meters.ts";

/** Twice what a stream takes, which leaves half of the memory for everything else. */
const MEMORY_PER_STREAM = 200 * KIB;
/** A stream that takes longer to open is waiting for its envoy, and costs us nothing meanwhile. */
const OPENING_MS = 200;
/** The stream that an envoy holds, and room for redialling over a dead one. */
const STREAMS_PER_ENVOY = 4;

/** A stream's place behind the gate. */
export interface Pass extends Disposable {
  /** Its first check-in has been answered. */
  opened(): void;
}

/** Keeps the streams, and the rate of their check-ins, within what the settings allow. */
export class Gate {
  streams = 0;
  /** Streams that have yet to have a check-in answered. */
  opening = 0;
  readonly #most: { streams: number; opening: number };
  readonly #byEnvoy = new Map<Envoy, number>();
  #window = { end: 0, all: 0, byEnvoy: new Map<Envoy, number>() };

  constructor(
    private readonly settings: Pick<Settings, "checkin" | "rate_limit">,
    private readonly meters: Meters,
  ) {
    const { max_connections, max_concurrent } = settings.checkin;
    const memory = Math.min(totalmem(), process.constrainedMemory?.() || Infinity);
    this.#most = {
      streams: max_connections < 0 ? Infinity : max_connections || memory / MEMORY_PER_STREAM,
      opening: max_concurrent || Math.max(128, 16 * availableParallelism()),
    };
  }

  /** Lets a new stream in, or throws a 429. */
  admit(envoy: Envoy, now: number): Pass {
    const own = this.#byEnvoy.get(envoy) ?? 0;
    // One that redials over its dead stream needs no further place.
    if (own === 0 ? this.#byEnvoy.size >= this.#most.streams : own >= STREAMS_PER_ENVOY) {
      this.meters.checkIns.stream_shed++;
      throw shed(own ? "this envoy has too many streams" : "it is at checkin.max_connections");
    }
    const crowded = this.opening >= this.#most.opening;
    if (crowded || this.waitFor(envoy, now) > 0) {
      this.meters.checkIns.shed++;
      throw shed(crowded ? "it is at checkin.max_concurrent" : "a rate_limit has been reached");
    }
    this.#byEnvoy.set(envoy, own + 1);
    this.streams++;
    this.opening++;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const opened = (): void => {
      if (timer !== undefined) this.opening--;
      clearTimeout(timer);
      timer = undefined;
    };
    timer = setTimeout(opened, OPENING_MS);
    return {
      opened,
      [Symbol.dispose]: (): void => {
        opened();
        this.streams--;
        const left = this.#byEnvoy.get(envoy)! - 1;
        if (left > 0) this.#byEnvoy.set(envoy, left);
        else this.#byEnvoy.delete(envoy);
      },
    };
  }

  /** Counts a check-in, or if it is past a ceiling gives how long its envoy must wait. */
  waitFor(envoy: Envoy, now: number): number {
    const { enabled, window, checkin_per_envoy, checkin_global } = this.settings.rate_limit;
    if (!enabled) return 0;
    // The clock may have been set back.
    if (now >= this.#window.end || now < this.#window.end - window) {
      this.#window = { end: now + window, all: 0, byEnvoy: new Map() };
    }
    const { end, all, byEnvoy } = this.#window;
    const own = byEnvoy.get(envoy) ?? 0;
    if (own >= (checkin_per_envoy || Infinity) || all >= (checkin_global || Infinity)) {
      return end - now;
    }
    byEnvoy.set(envoy, own + 1);
    this.#window.all++;
    return 0;
  }
}

/** The refusal that an envoy backs off from. */
export function shed(why: string): MusterError {
  return new MusterError("overloaded", `the server is shedding load: ${why}`);
}
