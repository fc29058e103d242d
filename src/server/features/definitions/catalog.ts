import { join, resolve } from "node:path";
import { describeError, MusterError } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import { formatProblem, type Problem } from "../../../lib/problems.ts";
import { didYouMean } from "../../../lib/suggest.ts";
import { clip } from "../../../lib/text.ts";
import { type Definitions, readDefinitions } from "../../../policy/tasks/definitions.ts";
import type { TaskDefinition } from "../../../policy/tasks/task.ts";
import type { WorkflowDefinition } from "../../../policy/tasks/workflow.ts";
import type { TreeFile } from "../../../policy/tree/files.ts";
import { Findings } from "../../../policy/tree/findings.ts";
import { readTreeFolder } from "../../../policy/tree/folder.ts";
import { stemOf } from "../../../policy/tree/layout.ts";
import type { Settings } from "../../platform/settings/schema.ts";

export interface CatalogDeps {
  root: string;
  /** Those of the tree being served, if one is. */
  published(): Definitions | undefined;
  settings: Pick<Settings, "paths">;
  log: Log;
}

/** Only a folder's definitions can have problems: a tree with any is never served. */
export interface Edition extends Definitions {
  problems: Problem[];
}

const FOLDERS = ["tasks", "workflows"] as const;

/** The tasks and workflows that can be run: the served tree's, and those in `paths`' folders. */
export class Catalog {
  #held: { published: unknown; stamp: string; edition: Promise<Edition> } | undefined;

  constructor(private readonly deps: CatalogDeps) {}

  /** The same object, until a publish or an edit in a folder changes something. */
  current(): Promise<Edition> {
    const published = this.deps.published();
    const { files, problems, stamp } = this.#listFolders();
    if (!this.#held || this.#held.published !== published || this.#held.stamp !== stamp) {
      const edition = this.#read(published, files, problems);
      edition.catch(() => this.#held = undefined);
      this.#held = { published, stamp, edition };
    }
    return this.#held.edition;
  }

  /** Throws a 400 that names `field`. */
  async task(name: string, field = "taskName"): Promise<TaskDefinition> {
    const edition = await this.current();
    return edition.tasks.get(name) ?? refuse(edition, "tasks", { name, field });
  }

  async workflow(name: string): Promise<WorkflowDefinition> {
    const edition = await this.current();
    return edition.workflows.get(name) ?? refuse(edition, "workflows", { name, field: "name" });
  }

  #listFolders(): { files: Map<string, TreeFile>; problems: Problem[]; stamp: string } {
    const { root, settings: { paths } } = this.deps;
    const [files, problems] = [new Map<string, TreeFile>(), [] as Problem[]];
    let stamp = "";
    for (const kind of FOLDERS.filter((kind) => paths[kind] !== undefined)) {
      const folder = resolve(root, paths[kind]!);
      try {
        for (const [path, file] of readTreeFolder(folder)) {
          const { mtime, ctime } = Deno.statSync(join(folder, path));
          stamp += `${kind}/${path} ${file.size} ${Number(mtime)} ${Number(ctime)}\n`;
          files.set(`${kind}/${path}`, file);
        }
      } catch (error) {
        problems.push({ file: `paths.${kind}`, message: describeError(error) });
        stamp += describeError(error);
      }
    }
    return { files, problems, stamp };
  }

  async #read(
    published: Definitions | undefined,
    files: Map<string, TreeFile>,
    unreadable: Problem[],
  ): Promise<Edition> {
    const findings = new Findings();
    const own = await readDefinitions(findings, files, published?.tasks);
    const problems = [...unreadable, ...findings.problems];
    for (const problem of problems) {
      this.deps.log.error("a definition cannot be used", { problem: formatProblem(problem) });
    }
    return {
      tasks: new Map([...published?.tasks ?? [], ...own.tasks]),
      workflows: new Map([...published?.workflows ?? [], ...own.workflows]),
      problems,
    };
  }
}

function refuse(
  edition: Edition,
  kind: typeof FOLDERS[number],
  { name, field }: { name: string; field: string },
): never {
  const problems = edition.problems.filter(({ file }) =>
    file === `paths.${kind}` || (file.startsWith(`${kind}/`) && stemOf(file) === name)
  );
  const shown = clip(name, 100);
  const message = edition[kind].has(name)
    ? `"${field}": the definition of ${shown} is not valid`
    : `"${field}": there is no ${kind.slice(0, -1)} "${shown}"` +
      didYouMean(shown, edition[kind].keys());
  throw new MusterError("invalid", [message, ...problems.map(formatProblem)].join("\n"));
}
