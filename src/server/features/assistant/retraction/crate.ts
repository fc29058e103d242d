/** Reading the configcrate to undo, and writing and checking the one that undoes it. */
import { oneLine } from "../../../../lib/text.ts";
import { slicer } from "../../../../lib/timers.ts";
import type { ValueMap } from "../../../../lib/values.ts";
import { yamlLines } from "../../../../lib/yaml_write.ts";
import { type Resource, resourceId } from "../../../../policy/policy.ts";
import { Assets } from "../../../../policy/tree/assets.ts";
import { configcrateKeys, readConfigcrate } from "../../../../policy/tree/configcrate.ts";
import { Findings, type Located } from "../../../../policy/tree/findings.ts";
import { readResource } from "../../../../policy/tree/resource.ts";

export interface Crate {
  name: string;
  vars: ValueMap;
  lookups: ValueMap;
  /** In the order in which to undo them. */
  resources: Resource[];
}

/** Resources to write, under a comment. */
export interface Entry {
  comment: string;
  steps: ValueMap[];
}

function open(findings: Findings, name: string, text: string): Located | undefined {
  const bytes = new TextEncoder().encode(text);
  return findings.open(`${name}.yaml`, { size: bytes.length, chunks: () => [bytes] });
}

/** Throws a 400 that lists its problems. The templates and files that it names may be gone. */
export async function readCrate(name: string, content: string): Promise<Crate> {
  const [findings, pause] = [new Findings(), slicer()];
  const root = open(findings, name, content);
  const { vars = {}, lookups = {}, resources: items = [] } =
    root?.check(configcrateKeys, "a configcrate") ?? {};
  const resources = new Map<string, Resource>();
  for (const index of items.keys()) {
    const item = root!.at("resources", index);
    const resource = readResource(item, name);
    if (!resource) continue;
    const id = resourceId(name, resource.name);
    if (resources.has(id)) item.at("name").problem(`duplicate resource name "${resource.name}"`);
    resources.set(id, resource);
    await pause();
  }
  findings.conclude(`the configcrate ${name}`);
  return { name, vars, lookups, resources: inRunOrder(resources).reverse() };
}

function inRunOrder(resources: Map<string, Resource>): Resource[] {
  const bare = (id: string): string => id.split("[")[0]!;
  const earlier = new Map([...resources].map(([id, own]) => [id, own.depends_on.map(bare)]));
  for (const [id, { notify }] of resources) {
    for (const other of notify) earlier.get(bare(other))?.push(id);
  }
  const ordered: Resource[] = [];
  const visit = (id: string): void => {
    const before = earlier.get(id);
    if (!before || !earlier.delete(id)) return;
    before.forEach(visit);
    ordered.push(resources.get(id)!);
  };
  [...resources.keys()].forEach(visit);
  return ordered;
}

/** A step that undoes `original`, on the same hosts and for the same items. */
export function stepFor(original: Resource, own: ValueMap, name = original.name): ValueMap {
  const { type, when, for_each, sensitive } = original;
  const shared = Object.entries({ when, for_each, sensitive: sensitive || undefined });
  return {
    name,
    type,
    ...own,
    ...Object.fromEntries(shared.filter(([, own]) => own !== undefined)),
  };
}

/** A whole configcrate, with just those vars and lookups that its steps use. */
export function writeCrate(crate: Crate, heading: string[], entries: Entry[]): string {
  const [vars, lookups]: [ValueMap, ValueMap] = [{}, {}];
  const words = new Set(JSON.stringify(entries.map(({ steps }) => steps)).match(/[\w-]+/g));
  // The set grows as it is walked, since a var may use another.
  for (const word of words) {
    for (const [all, used] of [[crate.vars, vars], [crate.lookups, lookups]] as const) {
      if (!Object.hasOwn(all, word)) continue;
      used[word] = all[word]!;
      for (const more of JSON.stringify(all[word]).match(/[\w-]+/g) ?? []) words.add(more);
    }
  }
  const head = Object.entries({ vars, lookups }).filter(([, own]) => Object.keys(own).length > 0);
  const comment = (text: string): string => `# ${oneLine(text, 500)}`;
  const body = entries.flatMap(({ comment: text, steps }) => [
    comment(text),
    ...steps.length > 0 ? yamlLines(steps) : [],
  ]);
  return [
    ...heading.map(comment),
    ...head.length > 0 ? yamlLines(Object.fromEntries(head)) : [],
    entries.some(({ steps }) => steps.length > 0) ? "resources:" : "resources: []",
    ...body.map((line) => `  ${line}`),
    "",
  ].join("\n");
}

/** What `muster config validate` would find in a configcrate of these steps, and its resources. */
export async function checkSteps(
  crate: Crate,
  steps: ValueMap[],
): Promise<{ findings: Findings; resources: Resource[] }> {
  const findings = new Findings();
  const root = open(findings, crate.name, writeCrate(crate, [], [{ comment: "", steps }]));
  const { configcrate } = await readConfigcrate(crate.name, root, new Assets(new Map()));
  return { findings, resources: configcrate.resources };
}
