import { api } from "../../../contract/api.ts";
import type { ResultGroup } from "../../../contract/task_results.ts";
import { isOpen, type TaskTarget } from "../../../contract/tasks.ts";
import { KIB } from "../../../lib/bytes.ts";
import { sha256 } from "../../../lib/digest.ts";
import { MusterError } from "../../../lib/errors.ts";
import { clip } from "../../../lib/text.ts";
import { slicer } from "../../../lib/timers.ts";
import { handle, type Handler } from "../../platform/http/handler.ts";
import type { History } from "./history.ts";

const SHOWN_CHARACTERS = 8 * KIB;
const REMEMBERED_RUNS = 8;

export function resultRoutes(history: History): Handler[] {
  // A page asks again and again while a run goes on, so each output is read and hashed once.
  const remembered = new Map<string, Map<string, string>>();
  const digestsOf = (id: string): Map<string, string> => {
    const digests = remembered.get(id) ?? new Map();
    remembered.delete(id);
    remembered.set(id, digests);
    if (remembered.size > REMEMBERED_RUNS) remembered.delete(remembered.keys().next().value!);
    return digests;
  };

  return [
    handle(api.groupTaskResults, async ({ params, query: { status, limit, offset } }) => {
      const task = history.require(params.id);
      const [outputOf, digests, pause] = [history.outputs(task.id), digestsOf(task.id), slicer()];
      const alike = new Map<string, TaskTarget[]>();
      for (const target of history.targets(task.id, { omitOutput: true })) {
        if (status && target.status !== status) continue;
        // A late answer can replace a status that the server presumed, and brings output with it.
        const ending = `${target.status} ${target.exitCode} ${target.reason}`;
        const state = `${target.id} ${target.durationMs} ${ending}`;
        if (!isOpen(target.status) && !digests.has(state)) {
          const { stdout, stderr } = outputOf(target.id);
          digests.set(state, sha256(stdout) + sha256(stderr));
          await pause();
        }
        const key = `${digests.get(state)} ${ending}`;
        if (!alike.get(key)?.push(target)) alike.set(key, [target]);
      }
      const groups = [...alike.values()].sort((a, b) =>
        rank(a[0]!) - rank(b[0]!) || b.length - a.length
      )
        .slice(offset, offset + limit)
        .map((targets) => groupOf(targets, outputOf(targets[0]!.id)));
      return { task, groups, total: alike.size };
    }),

    handle(api.getTaskTarget, ({ params: { id, hostname } }) => {
      const target = history.targets(id, { omitOutput: true })
        .find((own) => own.hostname === hostname.toLowerCase());
      if (target) return { ...target, ...history.outputs(id)(target.id) };
      throw new MusterError("notFound", `that task run has no target "${clip(hostname, 253)}"`);
    }),
  ];
}

function rank({ status }: TaskTarget): number {
  return ["complete", "dispatched", "pending", "skipped", "cancelled"].indexOf(status);
}

function groupOf(
  targets: TaskTarget[],
  output: Pick<TaskTarget, "stdout" | "stderr">,
): ResultGroup {
  const { status, reason, exitCode } = targets[0]!;
  const { stdout, stderr } = isOpen(status) ? targets[0]! : output;
  return {
    status,
    reason,
    exitCode,
    stdout: abridge(stdout),
    stderr: abridge(stderr),
    abridged: Math.max(stdout.length, stderr.length) > SHOWN_CHARACTERS,
    hostnames: targets.map(({ hostname }) => hostname),
    longestMs: targets.reduce((longest, { durationMs }) => Math.max(longest, durationMs), 0),
  };
}

function abridge(text: string): string {
  if (text.length <= SHOWN_CHARACTERS) return text;
  const half = SHOWN_CHARACTERS / 2;
  return `${text.slice(0, half)}\n…\n${text.slice(-half)}`.toWellFormed();
}
