import assert from "node:assert/strict";
import { loadFrom } from "../../tests/support/memory_tree.ts";
import { Dice } from "../../tests/support/odd_values.ts";
import { MusterError } from "../lib/errors.ts";

/** Files with a small language inside them, which the example trees lack. */
const FILES = {
  "frameworks/own.json": {
    catalog: {
      metadata: { title: "Own", version: "1" },
      groups: [{ controls: [{ id: "a-1", title: "A", props: [{ name: "status", value: "x" }] }] }],
    },
  },
  "tasks/nightly.yaml": { command: "true", target: "*", schedule: "*/5 1-3 * jan mon" },
  "configcrates/job.yaml": {
    resources: [{
      name: "a",
      type: "cron",
      job: "a",
      command: "true",
      schedule: "*/5 1-3 * jan 1",
    }],
  },
};

Deno.test("an odd catalog or schedule is loaded, or refused in words of our own", async () => {
  const dice = new Dice(1);
  for (const [path, usual] of Object.entries(FILES)) {
    const text = JSON.stringify(usual);
    await loadFrom({ [path]: text });
    for (let round = 0; round < 60; round++) {
      const odd = round % 2 ? JSON.stringify(dice.spoil(usual)) : dice.mangle(text);
      await loadFrom({ [path]: odd }).catch((error) => {
        const about = `${odd.slice(0, 300)} gave ${error.stack}`;
        assert.ok(error instanceof MusterError && error.message.includes(path), about);
        assert.doesNotMatch(error.message, /call stack|Cannot read prop/, about);
      });
    }
  }
});
