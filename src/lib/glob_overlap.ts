import { globMatcher } from "./glob.ts";

/** What a hostname is made of. Letters come first, so that an example reads like a name. */
const ALPHABET = [..."abcdefghijklmnopqrstuvwxyz0123456789-._"];
/** A class or a range, which stand for one character each, or else a choice, or any character. */
const TOKEN = /\[[!^]?[^\]]+\]|\{\w\.\.\w\}|\{([^{}]*,[^{}]*)\}|./g;

/** A place in a glob, and the ways on from it. One with no `chars` is taken without reading any. */
interface Place {
  id: number;
  ways: { chars?: string[]; to: Place }[];
}

/** A hostname that two globs both match, if there is one. */
export function commonName(first: string, second: string): string | undefined {
  const [a, b] = [automatonOf(first), automatonOf(second)];
  const queue: [Place, Place, string][] = [];
  const seen = new Set<string>();
  const visit = (left: Place, right: Place, name: string): void => {
    const key = `${left.id} ${right.id} ${name === ""}`;
    if (seen.size < seen.add(key).size) queue.push([left, right, name]);
  };
  visit(a.start, b.start, "");
  for (const [left, right, name] of queue) {
    if (left === a.end && right === b.end && name) return name;
    for (const { chars, to } of right.ways) if (!chars) visit(left, to, name);
    for (const { chars, to } of left.ways) {
      if (!chars) visit(to, right, name);
      for (const other of right.ways) {
        const shared = chars?.find((char) => other.chars?.includes(char));
        if (shared) visit(to, other.to, name + shared);
      }
    }
  }
}

function automatonOf(glob: string): { start: Place; end: Place } {
  let places = 0;
  const newPlace = (): Place => ({ id: places++, ways: [] });
  const follow = (from: Place, text: string): Place => {
    for (const [token, choices] of text.matchAll(TOKEN)) {
      const to = newPlace();
      if (choices !== undefined) {
        for (const choice of choices.split(",")) follow(from, choice).ways.push({ to });
      } else if (token === "*") {
        from.ways.push({ to });
        to.ways.push({ chars: ALPHABET, to });
      } else from.ways.push({ chars: charsOf(token), to });
      from = to;
    }
    return from;
  };
  const start = newPlace();
  return { start, end: follow(start, glob.toLowerCase()) };
}

function charsOf(token: string): string[] {
  if (token.length === 1) return ALPHABET.filter((char) => token === "?" || token === char);
  // Behind a letter, since a dot by itself is a special name to the matcher.
  const matches = globMatcher(`a${token}`);
  return ALPHABET.filter((char) => matches(`a${char}`));
}
