import { z } from "zod/v4";
import { problem } from "./fields.ts";
import { route } from "./route.ts";

const definition = z.object({
  name: z.string(),
  description: z.string(),
  target: z.string().nullable(),
  params: z.record(z.string(), z.unknown()).describe("Their defaults. One with null is required."),
  schedule: z.object({ cron: z.string(), timezone: z.string() }).nullable(),
});

const definitions = z.object({
  tasks: z.array(definition.extend({ command: z.string() })),
  workflows: z.array(definition.extend({ steps: z.array(z.string()) })),
  problems: z.array(problem).describe("In the folders paths.tasks and paths.workflows"),
});
export type DefinitionsView = z.output<typeof definitions>;

export const definitionsApi = {
  listDefinitions: route({
    method: "GET",
    path: "/api/v1/definitions",
    summary: "List the tasks and workflows that can be run by name",
    access: "fleet.read",
    response: definitions,
  }),
};
