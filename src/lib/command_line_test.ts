import assert from "node:assert/strict";
import { run } from "../../scripts/fleet/process.ts";
import { ROOT } from "../../scripts/paths.ts";

function runAction(action) {
  const stdin = `
    import { Command } from "commander";
    import { runCommandLine } from "${import.meta.resolve("./command_line.ts")}";
    runCommandLine(new Command().action(${action}));`;
  return run([Deno.execPath(), "run", "-A", "-q", "-"], { cwd: ROOT, stdin });
}

Deno.test("a command that can never finish does not exit with 0", async () => {
  const { code, stderr } = await runAction(() => new Promise(() => {}));
  assert.equal(code, 1);
  assert.match(stderr, /stopped before it had finished/);
});

Deno.test("a part that knows why it cannot finish gives the cause", async () => {
  const { code, stderr } = await runAction(() =>
    new Promise((_, reject) =>
      addEventListener("beforeunload", (event) => {
        event.preventDefault();
        setTimeout(() => reject(new Error("the connection was closed")));
      }, { once: true })
    )
  );
  assert.equal(code, 1);
  assert.match(stderr, /the connection was closed/);
});
