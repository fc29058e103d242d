import { dirname, join } from "node:path";
import { ROOT } from "../scripts/paths.ts";
import { assert } from "./support/mod.ts";

/** Every file that running `entry` loads, and with `lazily` also those that it may load later. */
function loadedBy(entry, { lazily }) {
  const files = new Set([entry]);
  const imports = lazily
    ? /(?:^(?:import|export)(?! type)[^;]*?from |import\()"(\.[^"]+\.tsx?)"/gm
    : /^(?:import|export)(?! type)[^;]*?from "(\.[^"]+\.tsx?)"/gm;
  for (const file of files) {
    for (const [, to] of Deno.readTextFileSync(join(ROOT, file)).matchAll(imports)) {
      files.add(join(dirname(file), to));
    }
  }
  return [...files];
}

Deno.test("the console is no part of the envoy, nor of the CLI's start", () => {
  const ofConsole = (files) => files.filter((file) => /\/(console|pages)\//.test(file));
  assert.ok(ofConsole(loadedBy("main.ts", { lazily: true })).length > 50);
  assert.deepEqual(ofConsole(loadedBy("main.ts", { lazily: false })), []);
  assert.deepEqual(ofConsole(loadedBy("src/envoy/main.ts", { lazily: true })), []);
});

Deno.test("an envoy loads its tunnels only when a session is asked for", () => {
  const ofScrier = (lazily) =>
    loadedBy("src/envoy/agent.ts", { lazily }).filter((file) => file.includes("/envoy/scrier/"));
  assert.deepEqual(ofScrier(false), ["src/envoy/scrier/mod.ts"]);
  assert.ok(ofScrier(true).includes("src/envoy/scrier/tunnels.ts"));
});
