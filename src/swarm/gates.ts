import { globMatcher } from "../lib/glob.ts";

/** Judges hostnames by a list of globs. The first that matches decides, and a leading `-` denies. */
export function gate(patterns: readonly string[]): (hostname: string) => boolean {
  const rules = patterns.map((pattern) => ({
    admits: !pattern.startsWith("-"),
    matches: globMatcher(pattern.replace(/^-/, "")),
  }));
  return (hostname) => rules.find(({ matches }) => matches(hostname))?.admits ?? false;
}

/** Whether a list could let anyone in. */
export function isAjar(patterns: readonly string[]): boolean {
  return patterns.some((pattern) => !pattern.startsWith("-"));
}
