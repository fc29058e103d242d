import type { Executables } from "../fleet/process.ts";

/** What a benchmark measured. Each name says its unit. */
export type Figures = Record<string, number | string>;

/** `args` are those after its name, without `--json`. */
export type Benchmark = (executables: Executables, args: string[]) => Promise<Figures>;

/** The median and the slowest of some timings, as `NAME_p50_ms` and `NAME_max_ms`. */
export function spread(name: string, timingsMs: readonly number[]): Figures {
  const sorted = timingsMs.toSorted((a, b) => a - b);
  const rounded = (ms: number | undefined): number => Number(ms?.toFixed(1));
  return {
    [`${name}_p50_ms`]: rounded(sorted[Math.floor(sorted.length / 2)]),
    [`${name}_max_ms`]: rounded(sorted.at(-1)),
  };
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}
