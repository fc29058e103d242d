import { api } from "../../../contract/api.ts";
import type { DefinitionsView } from "../../../contract/definitions.ts";
import { scalarText, type ValueMap } from "../../../lib/values.ts";
import type { Definition } from "../../../policy/tasks/task.ts";
import { textOf } from "../../../policy/tasks/templates.ts";
import type { Feature } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import { Catalog, type CatalogDeps, type Edition } from "./catalog.ts";

export type { Catalog, Edition } from "./catalog.ts";

/** The named tasks and workflows. */
export function createDefinitions(deps: CatalogDeps): Feature & { catalog: Catalog } {
  const catalog = new Catalog(deps);
  return {
    catalog,
    routes: [handle(api.listDefinitions, async () => viewOfDefinitions(await catalog.current()))],
  };
}

/** Definitions as the API shows them. */
function viewOfDefinitions({ tasks, workflows, problems }: Edition): DefinitionsView {
  const common = (
    { name, description, params, schedule, target }: Definition & { target?: string },
  ) => (
    { name, description, target: target ?? null, params: shown(params), schedule: schedule ?? null }
  );
  return {
    tasks: [...tasks.values()].filter((task) => task !== undefined)
      .map((task) => ({ ...common(task), command: textOf(task.command) })),
    workflows: [...workflows.values()].filter((workflow) => workflow !== undefined)
      .map((workflow) => ({ ...common(workflow), steps: workflow.steps.map(({ name }) => name) })),
    problems,
  };
}

/** Scalars are shown as they were typed. */
function shown(params: ValueMap): Record<string, unknown> {
  return JSON.parse(JSON.stringify(params, (_, value) => scalarText(value) ?? value));
}
