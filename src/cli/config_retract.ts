/** Getting drafts that undo removed configcrates. They are saved for review, and never published. */
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { Client } from "../client/client.ts";
import type { Retraction } from "../contract/assistant.ts";
import type { PublishOutcome } from "../contract/config.ts";
import { writeAtomic } from "../lib/atomic_file.ts";
import { describeError, MusterError } from "../lib/errors.ts";
import { type Colour, paint, print, printTable, remark } from "../lib/terminal.ts";
import { count, decodeText, listSome } from "../lib/text.ts";
import { unpackTree } from "../policy/tree/archive.ts";
import { readWhole } from "../policy/tree/files.ts";
import { readTreeFolder } from "../policy/tree/folder.ts";
import { stemOf, yamlIn } from "../policy/tree/layout.ts";
import { stacksFolder } from "./stacks.ts";

type Source = { name: string; content: string };
type Answer = Awaited<ReturnType<Client["retractConfigcrates"]>>;

/** In the tree's folder. Its dot keeps it out of every publish. */
const DRAFTS = ".retractions";
const MOST_AT_ONCE = 100;

/** After a publish, which has succeeded whatever happens here. Gives nothing if there is nothing. */
export async function offerRetraction(
  api: Client,
  { outcome, dir, json }: { outcome: PublishOutcome; dir: string | undefined; json?: boolean },
): Promise<Answer | undefined> {
  const crates = (paths: string[]): Set<string> =>
    new Set(paths.filter((path) => /^configcrates\/.*\.ya?ml$/i.test(path)).map(stemOf));
  // One that only moved to another folder is among the changed too.
  const removed = [...crates(outcome.removed_files).difference(crates(outcome.changed_files))];
  if (removed.length === 0) return;
  try {
    if (!(await api.retractConfigcrates({ configcrates: [] })).enabled) return;
    remark(`Drafting the retraction of ${listSome(removed)}.`);
    const sources = await sourcesIn(api, String(outcome.version - 1), removed);
    const answer = await api.retractConfigcrates({ configcrates: sources.slice(0, MOST_AT_ONCE) });
    const rest = sources.slice(MOST_AT_ONCE).map(({ name }) => name);
    if (rest.length > 0) remark(`For the rest, run "muster config retract ${rest.join(" ")}".`);
    for (const result of answer.enabled ? answer.results : []) {
      const path = save(result, join(stacksFolder(dir), DRAFTS));
      if (!json) printReview(result, path);
    }
    return answer;
  } catch (error) {
    remark(paint("yellow", "No retraction was drafted"), `: ${describeError(error)}`);
    remark(`To try again, run "muster config retract ${removed.join(" ")}".`);
  }
}

/** Each of `given` is a file, or the name of a configcrate that is served or was. */
export async function retract(
  api: Client,
  given: string[],
  { out, json }: { out?: string; json?: boolean },
): Promise<Answer> {
  let answer = await api.retractConfigcrates({ configcrates: [] });
  if (answer.enabled) {
    const configcrates: Source[] = [];
    for (const own of given) configcrates.push(await sourceOf(api, own));
    answer = await api.retractConfigcrates({ configcrates });
  }
  if (!answer.enabled && !json) throw new MusterError("unavailable", answer.reason);
  for (const result of answer.enabled ? answer.results : []) {
    const path = out && save(result, out);
    if (json) continue;
    if (path) printReview(result, path);
    else {
      print(result.retract_yaml.trimEnd());
      remark(ranOn(result));
    }
  }
  return answer;
}

async function sourceOf(api: Client, given: string): Promise<Source> {
  if (/\.ya?ml$/i.test(given)) {
    if (!existsSync(given)) throw new MusterError("notFound", `there is no file ${given}`);
    return { name: stemOf(basename(given)), content: decodeText(Deno.readFileSync(given)) };
  }
  const { publishes } = await api.listPublishes({ limit: 100 });
  const isIt = (path: string): boolean =>
    path.startsWith("configcrates/") && stemOf(path) === given;
  const last = publishes.find((own) =>
    own.version && [...own.changed_files, ...own.removed_files].some(isIt)
  );
  const version = last && !last.changed_files.some(isIt)
    ? last.version! - 1
    : (await api.configStatus()).version;
  const [source] = await sourcesIn(api, String(version), [given]);
  if (source) return source;
  throw new MusterError("notFound", `no configcrate "${given}" is served, or was removed lately`, {
    hint: "Give the path of its file.",
  });
}

async function sourcesIn(api: Client, version: string, names: string[]): Promise<Source[]> {
  const scratch = await Deno.makeTempDir({ prefix: "muster-retract-" });
  try {
    await unpackTree((await api.downloadTree({ version })).body!, join(scratch, "tree"));
    const files = readTreeFolder(join(scratch, "tree"));
    return yamlIn(files, "configcrates").filter((path) => names.includes(stemOf(path)))
      .map((path) => ({ name: stemOf(path), content: decodeText(readWhole(files.get(path)!)) }));
  } finally {
    await Deno.remove(scratch, { recursive: true });
  }
}

/** Never over an earlier draft, which somebody may have been editing. */
function save({ name, retract_yaml }: Retraction, folder: string): string {
  Deno.mkdirSync(folder, { recursive: true });
  for (let copy = 1;; copy++) {
    const path = join(folder, `retract-${basename(name)}${copy > 1 ? `-${copy}` : ""}.yaml`);
    if (existsSync(path)) continue;
    writeAtomic(path, retract_yaml, { mode: 0o644 });
    return path;
  }
}

function printReview(result: Retraction, path: string): void {
  const colours: Record<string, Colour> = { certain: "green", none: "red" };
  print("\n", paint("bold", `A draft that undoes ${result.name}`), ` is in ${path}.`);
  print(ranOn(result), " Nothing is undone until you review, assign and publish it.");
  if (result.warnings.length === 0) return;
  printTable(
    ["RESOURCE", "TYPE", "CONFIDENCE", "NOTE"],
    result.warnings.map(({ resource, type, confidence, message }) => [
      resource,
      type,
      paint(colours[confidence] ?? "yellow", confidence),
      message,
    ]),
  );
}

function ranOn({ name, envoys }: Retraction): string {
  const hosts = listSome(envoys.map(({ hostname }) => hostname));
  return `${name} ran on ${count(envoys.length, "host")}${hosts && `: ${hosts}`}.`;
}
