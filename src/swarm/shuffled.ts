/** In a random order, so that many who ask at once do not all ask the same peer first. */
export function shuffled<T>(items: readonly T[]): T[] {
  return items.map((item) => ({ item, place: Math.random() })).sort((a, b) => a.place - b.place)
    .map(({ item }) => item);
}
