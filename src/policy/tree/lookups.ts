import { z } from "zod/v4";
import { hostnameGlob } from "../../contract/fields.ts";
import { asText, flag, listOf, nonEmptyText, section } from "../../lib/scalars.ts";
import { SAME_ENVIRONMENT } from "../lookups.ts";
import type { Lookup } from "../policy.ts";
import type { ConfigcrateFile } from "./configcrate.ts";
import type { Located } from "./findings.ts";
import { checkNames, type Known } from "./level.ts";

const SELECTORS = ["role", "environment", "configcrate", "match"];

const lookupKeys = section({
  role: nonEmptyText.optional(),
  environment: nonEmptyText.optional(),
  configcrate: nonEmptyText.optional(),
  match: listOf(asText(hostnameGlob)).optional(),
  traits: listOf(
    asText(z.string().regex(/^\w+(\.[^\s.]+)*$/, "must be a path such as network.ip")),
  ).default([]),
  allow_empty: flag.default(false),
});

/** Reads the `lookups` of a configcrate. */
export function readLookups(written: Located, names: string[]): Record<string, Lookup> {
  const lookups: Record<string, Lookup> = {};
  for (const name of names) {
    const own = written.at(name);
    const lookup = own.check(lookupKeys, "a lookup");
    if (lookup) lookups[name] = lookup;
    if (lookup && SELECTORS.every((key) => (own.at(key).value ?? null) === null)) {
      own.problem(
        `a lookup needs one of ${SELECTORS.join(", ")}. For every host, write match: "*"`,
      );
    }
  }
  return lookups;
}

/** Reports each role, environment and configcrate that a lookup names and the tree lacks. */
export function checkLookups({ configcrate, writtenLookups }: ConfigcrateFile, known: Known): void {
  for (const [name, { environment }] of Object.entries(configcrate.lookups ?? {})) {
    const written = writtenLookups!.at(name);
    checkNames(written.at("role"), "role", known.roles);
    checkNames(written.at("configcrate"), "configcrate", known.configcrates);
    if (environment === SAME_ENVIRONMENT) continue;
    checkNames(written.at("environment"), "environment", known.environments);
  }
}
