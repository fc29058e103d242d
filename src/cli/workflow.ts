import type { Command } from "commander";
import { countArgument } from "../lib/command_line.ts";
import { print } from "../lib/terminal.ts";
import { server, show, verb } from "./define.ts";
import { OPERATOR, paramArgument } from "./run_options.ts";

const views = () => import("./workflow_views.ts");
const following = () => import("./workflow_follow.ts");

export function addWorkflowCommands(program: Command): void {
  const noun = program.command("workflow").description("Run steps that follow and branch");

  verb(noun, "run <name>", {
    does: "Run a workflow, and show each step as it goes",
    example: "patch --target 'web-*,!web-1'",
  })
    .option("--target <target>", "in place of the workflow's")
    .option("--param <name=value>", "a parameter of the workflow; may be repeated", paramArgument)
    .option("--operator <label>", "a label for the run", OPERATOR)
    .option("--no-wait, --detach", "print the run's id, and do not wait")
    .action(async (name, { json, detach, param, ...options }) => {
      const client = await server();
      const started = await client.runWorkflow({ name, params: param, ...options });
      if (detach) return show({ json }, started, ({ id }) => print(id));
      await (await following()).followWorkflow(client, started.id, { json });
    });

  verb(noun, "list", { does: "List runs, newest first", isDefault: true })
    .option("--limit <count>", "how many, up to 200 (default: 20)", countArgument)
    .option("--before <id>", "only runs older than this one")
    .action(async ({ json, ...query }) =>
      show({ json }, await (await server()).listWorkflows(query), (await views()).printWorkflows)
    );

  verb(noun, "show <id>", { does: "Show a run, step by step", example: "3f2a9c1e --follow" })
    .option("--wait, --follow", "wait for its end, and exit 1 unless every host succeeded")
    .action(async (id, { json, follow }) => {
      const client = await server();
      if (follow) return await (await following()).followWorkflow(client, id, { json });
      show({ json }, await client.getWorkflow({ id }), (await views()).printWorkflow);
    });

  verb(noun, "abort <id>", {
    does: "End a run, and its present step's commands",
    example: "3f2a9c1e",
  })
    .action(async (id, options) =>
      show(options, await (await server()).abortWorkflow({ id }), () => print("Aborting."))
    );
}
