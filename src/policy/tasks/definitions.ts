import { slicer } from "../../lib/timers.ts";
import type { TreeFiles } from "../tree/files.ts";
import type { Findings, Located } from "../tree/findings.ts";
import { reportTwin, stemOf, yamlIn } from "../tree/layout.ts";
import type { TaskNames } from "./step.ts";
import { readTask, type TaskDefinition } from "./task.ts";
import { readWorkflow, type WorkflowDefinition } from "./workflow.ts";

/** By name, which is the file's. One whose file has a problem is there, as `undefined`. */
export interface Definitions {
  tasks: ReadonlyMap<string, TaskDefinition | undefined>;
  workflows: ReadonlyMap<string, WorkflowDefinition | undefined>;
}

/** Reads `tasks/` and `workflows/`. Workflows may also use the tasks in `others`. */
export async function readDefinitions(
  findings: Findings,
  files: TreeFiles,
  others: TaskNames = new Map(),
): Promise<Definitions> {
  const pause = slicer();
  const readFolder = async <T>(
    folder: string,
    read: (name: string, root: Located) => Promise<T | undefined>,
  ): Promise<Map<string, T | undefined>> => {
    const definitions = new Map<string, T | undefined>();
    const paths = new Map<string, string>();
    for (const path of yamlIn(files, folder)) {
      const [name, problems] = [stemOf(path), findings.problems.length];
      if (paths.has(name)) reportTwin(findings, path, paths.get(name)!);
      paths.set(name, path);
      const root = findings.open(path, files.get(path)!);
      const definition = root && await read(name, root);
      definitions.set(name, findings.problems.length === problems ? definition : undefined);
      await pause();
    }
    return definitions;
  };
  const tasks = await readFolder("tasks", readTask);
  const known = new Map([...others, ...tasks]);
  const workflows = await readFolder("workflows", (name, root) => readWorkflow(name, root, known));
  return { tasks, workflows };
}
