import { distance } from "fastest-levenshtein";

/** The known name that `given` most likely misspells. */
export function nearest(given: string, known: Iterable<string>): string | undefined {
  const wanted = given.toLowerCase();
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(given.length / 3)) + 1;
  for (const name of known) {
    const related = wanted.length > 2 && (name.includes(wanted) || wanted.includes(name));
    const edits = distance(wanted, name.toLowerCase());
    const apart = related ? Math.min(edits, 2) : edits;
    if (apart < bestDistance) [best, bestDistance] = [name, apart];
  }
  return best;
}

/** `. Did you mean "x"?` to end a message with, or the choices when none is near and they are few. */
export function didYouMean(given: string, known: Iterable<string>): string {
  const names = [...known];
  const near = nearest(given, names);
  if (near !== undefined) return `. Did you mean "${near}"?`;
  return names.length > 0 && names.length <= 20 ? `. Known: ${names.join(", ")}` : "";
}
