/** The one grammar for saying which envoys are meant: `web-*,&tag:canary,!os.family=redhat`. */
import { hostname, hostnameGlob } from "../../contract/fields.ts";
import { traitCondition } from "../../contract/traits.ts";
import { MusterError } from "../../lib/errors.ts";
import { hasWildcard } from "../../lib/glob.ts";
import { clip, count } from "../../lib/text.ts";

/** For a trait, `text` is `PATH=VALUE`. */
export interface Term {
  kind: "name" | "glob" | "tag" | "trait";
  text: string;
}

/** The hosts that meet any of `adds`, all of `narrows` and none of `removes`. */
export interface Target {
  adds: Term[];
  narrows: Term[];
  removes: Term[];
}

/** Plain hostnames cost one lookup each, so only the other terms are counted. */
export const TARGET_LIMITS = { characters: 256 * 1024, terms: 64, stars: 4 } as const;

/** Throws a 400 that names `field` and the term at fault. */
export function parseTarget(text: string, field = "target"): Target {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof MusterError)) throw error;
    throw new MusterError("invalid", `"${field}" ${error.message}`, { hint: error.hint });
  }
}

function parse(text: string): Target {
  const { characters, terms } = TARGET_LIMITS;
  if (text.length > characters) throw wrong(`may have at most ${count(characters, "character")}`);
  const target: Target = { adds: [], narrows: [], removes: [] };
  let costly = 0;
  for (const written of splitTerms(text)) {
    const list = { "&": target.narrows, "!": target.removes }[written[0]!];
    const term = parseTerm(list ? written.slice(1).trim() : written);
    (list ?? target.adds).push(term);
    if (term.kind !== "name" && ++costly > terms) {
      throw wrong(`may have at most ${terms} globs, tags and traits`);
    }
  }
  if (target.adds.length > 0) return target;
  throw wrong("has no term that adds hosts", 'To start from every host, begin with "*,".');
}

/** Cuts at commas, except those in a glob's `{a,b}` and those written `\,`. */
function splitTerms(text: string): string[] {
  return (text.match(/(?:\\,|\{[^{}=]*\}|[^,])+/g) ?? [])
    .map((term) => term.replaceAll("\\,", ",").trim())
    .filter(Boolean);
}

function parseTerm(text: string): Term {
  const shown = JSON.stringify(clip(text, 100));
  if (/^tag:/i.test(text)) {
    if (/^tag:[^\s*?]+$/i.test(text)) return { kind: "tag", text: text.slice(4) };
    throw wrong(`has ${shown}, which is not one tag's name, as in tag:canary`);
  }
  if (text.includes("=")) {
    if (traitCondition.safeParse(text).success && !/^[^=]*==/.test(text)) {
      return { kind: "trait", text };
    }
    throw wrong(
      `has ${shown}, which is not a trait's path and a value, as in os.family=debian`,
      'Only "=" compares. To leave hosts out, put "!" before the term.',
    );
  }
  const name = hostname.safeParse(text);
  if (name.success) return { kind: "name", text: name.data };
  if (!hasWildcard(text) || !hostnameGlob.safeParse(text).success || !isBalanced(text)) {
    throw wrong(
      `has ${shown}, which is not a hostname, a glob, tag:NAME or PATH=VALUE`,
      "Put commas between terms.",
    );
  }
  if (text.includes("..")) throw wrong(`has the range ${shown}`, "Write [1-5], or {8,9,10}.");
  // Each further star multiplies the work of a match.
  if (text.split(/\*+/).length > TARGET_LIMITS.stars + 1) {
    throw wrong(`has ${shown}, and a glob may have at most ${TARGET_LIMITS.stars} stars`);
  }
  return { kind: "glob", text: text.replace(/\*+/g, "*") };
}

/** With a bracket left open a glob matches nothing, and as `!term` it would spare nobody. */
function isBalanced(glob: string): boolean {
  return !/[[\]{}!^]/.test(glob.replace(/\[[!^]?[\w.-]+\]/g, "x").replace(/\{([^{}]*)\}/g, "$1"));
}

function wrong(message: string, hint?: string): MusterError {
  return new MusterError("invalid", message, { hint });
}
