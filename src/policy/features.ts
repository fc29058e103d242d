/** A policy names the features that it needs, so that an older envoy can decline it whole. */
import type { Configcrate, Policy } from "./policy.ts";
import { attributeNames, RESOURCE_TYPES } from "./resources/mod.ts";

/** Parts of the language itself. A change in what a policy can say adds a name here. */
const LANGUAGE_FEATURES = [
  "policy.1",
  "when",
  "for_each",
  "lookups",
  "secrets",
  "usercrates",
  "swarm",
];

/** The parts of the language that a configcrate uses, with each resource type and attribute. */
export function featuresOf({ resources, lookups }: Configcrate): string[] {
  const features = new Set(["policy.1"]);
  if (lookups) features.add("lookups");
  for (const { type, attributes, when, for_each, watch_secret } of resources) {
    if (watch_secret) features.add("secrets");
    if (when !== undefined) features.add("when");
    if (for_each !== undefined) features.add("for_each");
    features.add(type);
    for (const name of Object.keys(attributes)) features.add(`${type}.${name}`);
  }
  return [...features];
}

/** What a policy needs and this version does not have. */
export function missingFeatures({ requires }: Pick<Policy, "requires">): string[] {
  return requires.filter((feature) => {
    const [name = "", attribute] = feature.split(/\.(.*)/);
    const type = RESOURCE_TYPES.get(name);
    if (!type) return !LANGUAGE_FEATURES.includes(feature);
    return attribute !== undefined && !attributeNames(type).includes(attribute);
  });
}
