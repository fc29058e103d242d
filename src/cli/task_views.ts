import type { DefinitionsView } from "../contract/definitions.ts";
import {
  type Dispatched,
  TARGET_STATUSES,
  type TargetCounts,
  type TaskRun,
  type TaskTarget,
} from "../contract/tasks.ts";
import { formatDuration, SECOND } from "../lib/duration.ts";
import { formatProblem } from "../lib/problems.ts";
import {
  paint,
  print,
  printFacts,
  printTable,
  relativeTime,
  remark,
  warn,
} from "../lib/terminal.ts";
import { clip, count } from "../lib/text.ts";
import { colourOf, ResultPrinter } from "./task_results.ts";

/** The server takes any start of an id that no other run shares. */
export function shortId(id: string): string {
  return id.slice(0, 8);
}

/** `8 complete, 2 failed` */
export function describeCounts(counts: TargetCounts): string {
  return TARGET_STATUSES.filter((status) => counts[status])
    .map((status) => `${counts[status]} ${status}`).join(", ");
}

/** How long something took, or nothing if it has not ended. */
export function timeTaken(start: string, end: string | null): string {
  return end ? formatDuration(Date.parse(end) - Date.parse(start)) : "";
}

export function printTasks({ tasks }: { tasks: TaskRun[] }): void {
  if (tasks.length === 0) return remark("No task has been run.");
  printTable(
    ["ID", "STARTED", "STATUS", "HOSTS", "TARGET", "COMMAND"],
    tasks.map((task) => [
      shortId(task.id),
      relativeTime(task.createdAt),
      paint(colourOf(task.status), task.status),
      paint(
        task.counts.complete === task.totalTargets ? undefined : "yellow",
        describeCounts(task.counts),
      ),
      clip(task.target, 30),
      clip(task.command, 60),
    ]),
  );
}

export function printTask({ task, targets }: { task: TaskRun; targets: TaskTarget[] }): void {
  const rolling = task.batchSize && `${task.currentBatch} of ${task.totalBatches}`;
  printFacts({
    Task: task.id,
    Name: task.taskName,
    Workflow: task.workflowId,
    Command: task.command + (task.forced ? "  (forced)" : ""),
    Target: task.target,
    Operator: task.operator,
    Started: `${task.createdAt} (${relativeTime(task.createdAt)})`,
    Took: timeTaken(task.createdAt, task.finishedAt),
    Timeout: formatDuration(task.timeoutSecs * SECOND),
    Batch: rolling,
    "Max failures": task.maxFailures,
    "Health check": task.healthCheck,
    "Last check": task.healthCheckId,
    Status: paint(colourOf(task.status), task.status + (task.reason && `: ${task.reason}`)),
    Hosts: describeCounts(task.counts),
  });
  print();
  printResults(targets);
}

export function printResults(targets: TaskTarget[]): void {
  const printer = new ResultPrinter();
  for (const target of targets) printer.add(target);
  printer.flush();
}

export function printSummary(task: TaskRun): void {
  const { id, status, reason, counts, totalTargets, createdAt, finishedAt } = task;
  const fine = status === "complete" && counts.complete === totalTargets;
  print();
  if (reason) {
    print(paint("red", status === "aborted" ? `Aborted: ${reason}.` : `It was ${reason}.`));
  }
  print(
    `${count(totalTargets, "host")} in ${timeTaken(createdAt, finishedAt)}: `,
    paint(fine ? "green" : "red", describeCounts(counts)),
    paint("dim", `  (task ${shortId(id)})`),
  );
  if (fine || task.workflowId) return;
  remark(`To try the rest again: muster task rerun ${shortId(id)} --failed`);
}

export function printDryRun({ command, targets }: Dispatched): void {
  print(`Would run on ${count(targets.length, "host")}: `, paint("bold", command));
  const rolls = targets.at(-1)!.batch > 1;
  printTable(
    undefined,
    targets.map((
      own,
    ) => [`  ${own.hostname}`, rolls ? `batch ${own.batch}` : "", own.command ?? ""]),
  );
}

export function printDefinitions({ tasks, workflows, problems }: DefinitionsView): void {
  for (const problem of problems) warn(formatProblem(problem));
  const rows = [
    ...tasks.map((own) => ({ ...own, kind: "task", does: own.command })),
    ...workflows.map((own) => ({ ...own, kind: "workflow", does: own.steps.join(", ") })),
  ];
  if (rows.length === 0) return remark("There are none. Publish some under tasks/ or workflows/.");
  printTable(
    ["NAME", "KIND", "TARGET", "PARAMETERS", "DOES"],
    rows.map(({ name, kind, target, params, description, does }) => [
      name,
      kind,
      clip(target ?? "", 30),
      Object.entries(params).map(([key, usual]) => usual === null ? key : `${key}=${usual}`).join(
        " ",
      ),
      clip(description || does, 60),
    ]),
  );
}
