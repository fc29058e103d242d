import * as fs from "node:fs";
import { assert } from "./mod.ts";

/** Enough about everything under a folder to tell whether any of it was touched. */
export const picture = (folder) =>
  fs.readdirSync(folder, { recursive: true }).sort().map((name) => {
    const { mode, ino, uid, size, mtimeMs } = fs.lstatSync(`${folder}/${name}`);
    return [name, mode, ino, uid, size, mtimeMs];
  });

/**
 * What every type of resource promises: a dry run changes nothing and predicts the run, a second
 * run changes nothing, and drift is repaired. `look` gives the state of the host.
 */
export async function keepsContract(bench, resource, { look, drift }) {
  for (let round = 0; round < 2; round++) {
    const before = await look();
    const predicted = await bench.one(resource, { dryRun: true });
    assert.deepEqual(await look(), before, "a dry run changes nothing");
    const { action, summary, diff, changed, error, output } = await bench.one(resource);
    assert.ok(changed, `${action}: ${error}\n${output}`);
    assert.deepEqual([action, summary, diff], [
      predicted.action,
      predicted.summary,
      predicted.diff,
    ]);
    const after = await look();
    assert.notDeepEqual(after, before, "a run changes the host");
    assert.equal((await bench.one(resource)).action, "noop");
    assert.deepEqual(await look(), after, "a second run changes nothing");
    await drift();
  }
}
