/** Up to this many, every recipient knows every other. */
const SMALL = 16;

/**
 * Whom one recipient trades chunks with: those 1, 2, 4 and so on places either way round a ring.
 * So any two are a few hops apart, and nobody has more than about thirty to talk to.
 */
export function fellowsOf(id: string, ring: readonly string[]): string[] {
  if (ring.length <= SMALL) return ring.filter((own) => own !== id);
  const at = ring.indexOf(id);
  const fellows = new Set<string>();
  for (let step = 1; step <= ring.length / 2; step *= 2) {
    fellows.add(ring.at(at - step)!).add(ring[(at + step) % ring.length]!);
  }
  return [...fellows];
}
