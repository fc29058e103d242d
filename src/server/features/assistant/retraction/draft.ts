import type { Retraction, RetractionWarning } from "../../../../contract/assistant.ts";
import { type Resource, resourceId } from "../../../../policy/policy.ts";
import { checkSteps, type Crate, type Entry, stepFor, writeCrate } from "./crate.ts";
import { type Asking, propose } from "./proposals.ts";
import { ruleFor, type Ruling, thingsOf } from "./rules.ts";

/** The resource that still manages a thing, by the names that `thingsOf` gives. */
export type Keepers = ReadonlyMap<string, string>;

export function keepersIn(crates: Iterable<{ name: string; resources: Resource[] }>): Keepers {
  const keepers = new Map<string, string>();
  for (const { name, resources } of crates) {
    for (const resource of resources.filter(({ attributes }) => attributes.state !== "absent")) {
      for (const thing of thingsOf(resource)) keepers.set(thing, resourceId(name, resource.name));
    }
  }
  return keepers;
}

/** A configcrate that undoes `crate`: by rule where there is one, and else as the model proposes. */
export async function draft(
  crate: Crate,
  keepers: Keepers,
  asking: Asking,
): Promise<Pick<Retraction, "retract_yaml" | "warnings">> {
  const rulings = new Map(crate.resources.map((own) => [own, sparing(own, keepers)]));
  const open = crate.resources.filter((own) => rulings.get(own) === undefined);
  const proposals = await propose(crate, open, asking);
  const [entries, warnings]: [Entry[], RetractionWarning[]] = [[], []];
  for (const resource of crate.resources) {
    const { name, type } = resource;
    const outcome = rulings.get(resource) ?? proposals.get(resource)!;
    const warn = (confidence: RetractionWarning["confidence"], message: string): unknown =>
      warnings.push({ resource: name, type, confidence, message });
    if (outcome === "nothing") continue;
    if ("impossible" in outcome) {
      entries.push({ comment: `NOT UNDONE: ${name} (${type}): ${outcome.impossible}`, steps: [] });
      warn("none", `Not undone: ${outcome.impossible}`);
    } else if ("undo" in outcome) {
      const { undo, caution = "" } = outcome;
      entries.push({ comment: `By rule. ${caution}`, steps: [stepFor(resource, undo)] });
      if (caution) warn("certain", caution);
    } else {
      const { steps, confidence, reason } = outcome;
      entries.push({ comment: `BY THE MODEL, with ${confidence} confidence: ${reason}`, steps });
      warn(confidence, `Proposed by the model: ${reason}`);
    }
  }
  const { findings } = await checkSteps(crate, entries.flatMap(({ steps }) => steps));
  for (const { message } of findings.problems) {
    const why = `The draft must be corrected before it is published: ${message}`;
    warnings.push({ resource: "", type: "", confidence: "none", message: why });
  }
  const heading = [
    `A draft that undoes the configcrate ${crate.name}. Review every resource.`,
    "Then put it in configcrates/, give it to the hosts that ran the original, plan and publish.",
  ];
  return { retract_yaml: writeCrate(crate, heading, entries), warnings };
}

/** The rule's word, unless the two would undo each other in every run. */
function sparing(resource: Resource, keepers: Keepers): Ruling {
  const ruling = ruleFor(resource);
  const keeper = thingsOf(resource).map((thing) => keepers.get(thing)).find(Boolean);
  return keeper && ruling !== "nothing" ? { impossible: `${keeper} still manages it` } : ruling;
}
