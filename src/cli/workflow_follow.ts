import type { Client } from "../client/client.ts";
import type { WorkflowRun } from "../contract/workflows.ts";
import { printJson } from "../lib/terminal.ts";
import type { JsonOption } from "./define.ts";
import { notAsking, offerOnInterrupt, untilEnd } from "./following.ts";
import { followTask } from "./task_follow.ts";
import { shortId } from "./task_views.ts";
import { printStepHeading, printWorkflowSummary } from "./workflow_views.ts";

/** Shows a run until it ends, and sets the exit code by how it went. */
export async function followWorkflow(
  client: Client,
  id: string,
  { json }: JsonOption,
): Promise<void> {
  using _offer = offerOnInterrupt({
    question: "Abort the workflow, and end its commands?",
    stop: () => client.abortWorkflow({ id }),
    parting: `It goes on. See it with "muster workflow show ${shortId(id)} --follow".`,
  });
  let run: WorkflowRun | undefined;
  let shown = 0;
  for await (const event of untilEnd(() => client.watchWorkflow({ id }))) {
    await notAsking();
    if (event.type !== "step") run = event.workflow;
    else if (!json && event.step.number > shown) {
      shown = event.step.number;
      printStepHeading(event.step, run!);
      if (event.step.taskId) await followTask(client, event.step.taskId);
    }
  }
  if (json) printJson(await client.getWorkflow({ id }));
  else printWorkflowSummary(run!);
  if (run!.status !== "complete" || run!.failures > 0) Deno.exitCode = 1;
}
