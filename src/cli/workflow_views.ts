import type { StepResult, WorkflowDetail, WorkflowRun } from "../contract/workflows.ts";
import { paint, print, printFacts, printTable, relativeTime, remark } from "../lib/terminal.ts";
import { clip, count } from "../lib/text.ts";
import { colourOf } from "./task_results.ts";
import { printResults, shortId, timeTaken } from "./task_views.ts";

export function printWorkflows({ workflows }: { workflows: WorkflowRun[] }): void {
  if (workflows.length === 0) return remark("No workflow has been run.");
  printTable(
    ["ID", "STARTED", "WORKFLOW", "STATUS", "STEP", "BATCH", "FAILURES", "TARGET"],
    workflows.map((run) => [
      shortId(run.id),
      relativeTime(run.createdAt),
      run.workflowName,
      paint(colourOf(run.status), run.status),
      `${run.currentStep}/${run.totalSteps}`,
      `${run.currentBatch}/${run.totalBatches}`,
      String(run.failures),
      clip(run.target ?? "", 30),
    ]),
  );
}

export function printWorkflow(run: WorkflowDetail): void {
  printFacts({
    Run: run.id,
    Workflow: run.workflowName,
    Target: run.target,
    Operator: run.operator,
    Started: `${run.createdAt} (${relativeTime(run.createdAt)})`,
    Took: timeTaken(run.createdAt, run.finishedAt),
    Status: paint(colourOf(run.status), run.status + (run.reason && `: ${run.reason}`)),
    Failures: run.failures > 0 ? count(run.failures, "host") : "",
  });
  for (const step of run.steps) {
    if (step.number === 1) print();
    printStepHeading(step, run);
    printResults(step.targets);
  }
}

export function printStepHeading(step: StepResult, { totalBatches }: WorkflowRun): void {
  if (step.number > 1) print();
  const batch = totalBatches > 1 ? `  (batch ${step.batch} of ${totalBatches})` : "";
  print(paint("cyan", `== ${step.name}`), paint("dim", batch));
  if (!step.taskId) print(paint(colourOf(step.status), step.status), ` (${step.reason})`);
}

export function printWorkflowSummary(run: WorkflowRun): void {
  const { status, reason, failures } = run;
  const handled = failures > 0 ? `${count(failures, "host")} failed a step` : "";
  const detail = reason || handled;
  print();
  print(
    `${run.workflowName}, after ${timeTaken(run.createdAt, run.finishedAt)}: `,
    paint(colourOf(status), status),
    detail && ` (${detail})`,
    paint("dim", `  (run ${shortId(run.id)})`),
  );
}
