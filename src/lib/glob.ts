// @ts-types="@types/picomatch"
import picomatch from "picomatch";

/** Whether a pattern has any of the wildcards `*`, `?`, `[a-c]` and `{a,b}`. */
export function hasWildcard(pattern: string): boolean {
  return /[*?[{]/.test(pattern);
}

/** Compiles a glob over names, in any case. `*` also matches dots, and a leading `!` is text. */
export function globMatcher(pattern: string): (name: string) => boolean {
  if (!hasWildcard(pattern)) {
    const exact = pattern.toLowerCase();
    return (name) => name.toLowerCase() === exact;
  }
  const regex = picomatch.makeRe(pattern, {
    nocase: true,
    dot: true,
    nonegate: true,
    noextglob: true,
    posix: true,
  });
  return (name) => regex.test(name);
}
