import type { Methods } from "../client/methods.ts";
import { type Dispatched, isOpen, type TaskRun, type tasksApi } from "../contract/tasks.ts";
import { clearProgress } from "../lib/progress_line.ts";
import { paint, print, printJson } from "../lib/terminal.ts";
import { count } from "../lib/text.ts";
import { type JsonOption, show } from "./define.ts";
import { notAsking, offerOnInterrupt, showProgress, untilEnd } from "./following.ts";
import { ResultPrinter } from "./task_results.ts";
import { printDryRun, printResults, printSummary, shortId } from "./task_views.ts";

type Client = Methods<typeof tasksApi>;

/** Hosts that finish within this long of each other are shown together. */
const GATHER_MS = 250;

/** Does what the operator asked for with a run that has just been dispatched. */
export async function attend(
  client: Client,
  run: Dispatched,
  { json, detach }: JsonOption & { detach?: boolean },
): Promise<void> {
  if (run.status === "dry_run") return show({ json }, run, printDryRun);
  if (detach) return show({ json }, run, ({ id }) => print(id));
  await followToEnd(client, run.id, { json });
}

/** Shows a run until it ends, and sets the exit code by how it went. */
export async function followToEnd(client: Client, id: string, { json }: JsonOption): Promise<void> {
  using _offer = offerOnInterrupt({
    question: "Cancel the task, and end its commands?",
    stop: () => client.cancelTask({ id }),
    parting: `It goes on. See it with "muster task show ${shortId(id)} --follow".`,
  });
  const task = await followTask(client, id, { quiet: json });
  if (json) printJson(await client.getTask({ id }));
  else printSummary(task);
  if (task.status !== "complete" || task.counts.complete !== task.totalTargets) Deno.exitCode = 1;
}

/** Prints each host's result as it comes, and gives the run at its end. */
export async function followTask(
  client: Client,
  id: string,
  { quiet = false } = {},
): Promise<TaskRun> {
  const printer = new ResultPrinter();
  let [task, ended, batch] = [undefined as TaskRun | undefined, new Set<string>(), 0];
  const flush = (): void => {
    clearProgress();
    printer.flush();
  };
  const ticker = setInterval(async () => {
    await notAsking();
    if (!task || task.finishedAt) return;
    flush();
    showProgress(`${ended.size} of ${count(task.totalTargets, "host")} finished`);
  }, GATHER_MS);
  try {
    for await (const event of untilEnd(() => client.watchTask({ id, omitOutput: quiet }))) {
      await notAsking();
      if (event.type !== "target") task = event.task;
      else if (!isOpen(event.target.status)) {
        const { target } = event;
        ended.add(target.id);
        if (quiet) continue;
        const started = target.status !== "skipped" && target.status !== "cancelled";
        if (started && task!.totalBatches > 1 && target.batch > batch) {
          flush();
          print(paint("dim", `Batch ${batch = target.batch} of ${task!.totalBatches}`));
        }
        printer.add(target);
      }
    }
  } finally {
    clearInterval(ticker);
    flush();
  }
  if (!quiet && task!.status === "aborted") await printFailedCheck(client, task!);
  return task!;
}

async function printFailedCheck(client: Client, { healthCheckId: id }: TaskRun): Promise<void> {
  const targets = id === null ? [] : (await client.getTask({ id })).targets;
  const unwell = targets.filter(({ status }) => status !== "complete");
  if (unwell.length > 0) print(paint("dim", "Health check"));
  printResults(unwell);
}
