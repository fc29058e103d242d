import { existsSync } from "node:fs";
import { formatDuration } from "../../lib/duration.ts";
import { type RunResult, runShell } from "../../lib/process.ts";
import { exec } from "../../policy/resources/exec.ts";
import type { AttributesOf } from "../../policy/resources/resource_type.ts";
import { type Change, FailureWithOutput, type Host, provider } from "./provider.ts";

type Attributes = AttributesOf<typeof exec>;

export const execProvider = provider(exec, {
  async check(attributes, host): Promise<Change | undefined> {
    const { creates, unless, only_if, on_notify } = attributes;
    const succeeds = async (key: "unless" | "only_if"): Promise<boolean> =>
      (await run(key, attributes, host)).exitCode === 0;

    if (on_notify && !host.notified) return undefined;
    if (creates !== undefined && existsSync(creates)) return undefined;
    if (only_if !== undefined && !await succeeds("only_if")) return undefined;
    if (unless !== undefined && await succeeds("unless")) return undefined;
    return {
      action: "updated",
      summary: on_notify ? "runs the command, having been notified" : "runs the command",
      async apply(): Promise<string> {
        const result = await run("command", attributes, host);
        if (result.exitCode === 0) return outputOf(result);
        throw new FailureWithOutput(`the command exited with ${result.exitCode}`, outputOf(result));
      },
    };
  },
});

/** Runs one of the resource's commands. Throws unless it ends with an exit code of its own. */
async function run(
  key: "command" | "unless" | "only_if",
  attributes: Attributes,
  { signal }: Host,
): Promise<RunResult> {
  const { cwd = "/", env, timeout } = attributes;
  if (!existsSync(cwd)) throw new Error(`the working folder ${cwd} does not exist`);
  const result = await runShell(attributes[key]!, { cwd, env, timeoutMs: timeout, signal });
  if (result.ending === "exited" && result.exitCode !== null) return result;
  const fate = result.ending === "timeout"
    ? `timed out after ${formatDuration(timeout)}`
    : "was ended by a signal";
  const subject = key === "command" ? "the command" : `the ${key} command`;
  throw new FailureWithOutput(`${subject} ${fate}`, outputOf(result));
}

function outputOf({ stdout, stderr }: RunResult): string {
  return [stdout.trimEnd(), stderr.trimEnd()].filter(Boolean).join("\n");
}
