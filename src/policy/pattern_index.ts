import { globMatcher, hasWildcard } from "../lib/glob.ts";

interface Entry<T> {
  pattern: string;
  rank: number;
  item: T;
  matches?: (name: string) => boolean;
}

/**
 * Hostname patterns, of which the first added that matches wins. A glob is filed under the text
 * before its first wildcard, so a name is tried only against those that it could match.
 */
export class PatternIndex<T> {
  readonly #byPattern = new Map<string, Entry<T>>();
  readonly #byPrefix = new Map<string, Entry<T>[]>();

  add(given: string, item: T): void {
    const pattern = given.toLowerCase();
    if (this.#byPattern.has(pattern)) return;
    const entry = { pattern, rank: this.#byPattern.size, item };
    this.#byPattern.set(pattern, entry);
    if (!hasWildcard(pattern)) return;
    const prefix = /^[\w.-]*/.exec(pattern)![0];
    if (!this.#byPrefix.get(prefix)?.push(entry)) this.#byPrefix.set(prefix, [entry]);
  }

  /** The item that was added under this very pattern. */
  exactly(pattern: string): T | undefined {
    return this.#byPattern.get(pattern.toLowerCase())?.item;
  }

  /** The item of the first pattern that matches a name. `eligible` can rule globs out. */
  first(given: string, eligible?: (glob: string) => boolean): T | undefined {
    const name = given.toLowerCase();
    let best = this.#byPattern.get(name);
    for (let length = 0; length <= name.length; length++) {
      for (const entry of this.#byPrefix.get(name.slice(0, length)) ?? []) {
        if (best && best.rank <= entry.rank) break;
        if (eligible?.(entry.pattern) === false) continue;
        if ((entry.matches ??= globMatcher(entry.pattern))(name)) best = entry;
      }
    }
    return best?.item;
  }
}
