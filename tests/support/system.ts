import { fileURLToPath } from "node:url";
import { inScratchSystem } from "../../scripts/fleet/scratch_system.ts";
import { exits, isRoot, lacks, lacksNamespaces, run, Scratch } from "./mod.ts";

/** Adds a test that runs `tests/system/SUBJECT.ts` in a scratch system of its own. */
export function testInScratchSystem(subject, { ignore }) {
  ignore ||= !isRoot || lacksNamespaces || lacks("ip");
  Deno.test(`in a scratch system: ${subject}`, { ignore }, async () => {
    using layers = new Scratch();
    const cases = fileURLToPath(new URL(`../system/${subject}.ts`, import.meta.url));
    const test = [Deno.execPath(), "test", "-A", "--no-check", "--cached-only", cases];
    await exits(run(inScratchSystem(layers.root, test)), 0, /[1-9]\d* passed/);
  });
}
