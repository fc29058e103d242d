/** Each bucket is this much wider than the one before, which bounds a percentile's error. */
const GROWTH = 1.02;
const SMALLEST_MS = 0.01;

export interface LatencySummary {
  count: number;
  p50_ms: number;
  p99_ms: number;
  max_ms: number;
}

/** Any number of timings, in fixed memory. */
export class Latencies {
  readonly #counts = new Uint32Array(1000);

  add(ms: number): void {
    const bucket = Math.ceil(Math.log(Math.max(1, ms / SMALLEST_MS)) / Math.log(GROWTH));
    this.#counts[Math.min(bucket, this.#counts.length - 1)]!++;
  }

  /** Of those added since this was last called. */
  take(): LatencySummary {
    const count = this.#counts.reduce((sum, own) => sum + own, 0);
    const at = (share: number): number => {
      let below = 0;
      const bucket = this.#counts.findIndex((own) => (below += own) >= share * count);
      return Number((SMALLEST_MS * GROWTH ** bucket).toPrecision(3));
    };
    const summary = { count, p50_ms: at(0.5), p99_ms: at(0.99), max_ms: at(1) };
    this.#counts.fill(0);
    return summary;
  }
}
