/** Who goes into a wave. */
import type { Envoy } from "../../envoys/mod.ts";

/** How many of `total` a count or a percentage means. It is never 0. */
export function shareOf(share: string, total: number): number {
  return share.endsWith("%") ? Math.max(1, Math.ceil(parseFloat(share) * total / 100)) : +share;
}

export function isFailing({ lastRun }: Envoy): boolean {
  return lastRun !== null && lastRun.status !== "converged";
}

/**
 * Takes some of `candidates`, which are in hostname order: healthy ones before those that are
 * failing already, and one of each kind before a second of any, so that a few try the most.
 */
export function pickWave(
  candidates: readonly Envoy[],
  size: number,
  kindOf: (envoy: Envoy) => unknown,
): Envoy[] {
  const seen = new Map<unknown, number>();
  const healthyFirst = candidates.toSorted((a, b) => Number(isFailing(a)) - Number(isFailing(b)));
  return healthyFirst
    .map((envoy) => {
      const turn = seen.get(kindOf(envoy)) ?? 0;
      seen.set(kindOf(envoy), turn + 1);
      return { envoy, rank: turn + (isFailing(envoy) ? candidates.length : 0) };
    })
    .sort((a, b) => a.rank - b.rank)
    .slice(0, size)
    .map(({ envoy }) => envoy);
}
