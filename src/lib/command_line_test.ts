import assert from "node:assert/strict";
import { run } from "../../scripts/fleet/process.ts";
import { ROOT } from "../../scripts/paths.ts";

Deno.test("a command that can never finish does not exit with 0", async () => {
  const script = `
    import { Command } from "commander";
    import { runCommandLine } from "${import.meta.resolve("./command_line.ts")}";
    runCommandLine(new Command().action(() => new Promise(() => {})));`;
  const { code, stderr } = await run([Deno.execPath(), "run", "-A", "-q", "-"], {
    cwd: ROOT,
    stdin: script,
  });
  assert.equal(code, 1);
  assert.match(stderr, /stopped before it had finished/);
});
