import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { runCommand } from "./command.ts";

Deno.test("a command does not begin until its process has been recorded", async () => {
  const folder = Deno.makeTempDirSync();
  try {
    const command = `touch '${folder}/began'; echo $$; cat`;
    const seen = {};
    const verdict = await runCommand({ id: "t", command, nice: 1, timeoutMs: 30_000 }, {
      hostname: "a",
      signal: new AbortController().signal,
      mask: (text) => text,
      started(pid) {
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200);
        Object.assign(seen, { pid, began: existsSync(`${folder}/began`) });
      },
    });
    assert.equal(seen.began, false);
    assert.deepEqual([verdict.status, atob(verdict.stdout)], ["complete", `${seen.pid}\n`]);
  } finally {
    Deno.removeSync(folder, { recursive: true });
  }
});
