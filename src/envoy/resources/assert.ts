import { MINUTE } from "../../lib/duration.ts";
import { runShell } from "../../lib/process.ts";
import { assert } from "../../policy/resources/assert.ts";
import { FailureWithOutput, provider } from "./provider.ts";
import { outputOf } from "./system/programs.ts";

export const assertProvider = provider(assert, {
  async check({ that, command, message }, { around, signal, timeoutMs = 0 }): Promise<undefined> {
    if (that !== undefined) {
      if (await around.holds(that)) return;
      throw new Error(message ?? `it is not true that ${that}`);
    }
    const result = await runShell(command!, { cwd: "/", timeoutMs: MINUTE + timeoutMs, signal });
    if (result.exitCode === 0) return;
    const fate = result.exitCode === null ? "did not end" : `exited with ${result.exitCode}`;
    throw new FailureWithOutput(message ?? `the command ${fate}`, outputOf(result));
  },
});
