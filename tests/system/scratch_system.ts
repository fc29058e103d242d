/** The cases in this folder change packages, users and services. `system_test.ts` runs them. */
import * as fs from "node:fs";
import { dirname } from "node:path";
import { requireScratchSystem } from "../../scripts/fleet/scratch_system.ts";
import { run, succeeding } from "../support/mod.ts";

requireScratchSystem();

export const sh = (script) => succeeding(run(["sh", "-ec", script]));
export const read = (path) => fs.existsSync(path) ? fs.readFileSync(path, "utf8") : undefined;

export function put(path, text, mode = 0o644) {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, text, { mode });
}

/** Puts shell scripts on the path under these names, until disposed. */
export function standIns(scripts) {
  const paths = Object.entries(scripts).map(([name, script]) => {
    put(`/usr/local/sbin/${name}`, `#!/bin/sh\n${script}\n`, 0o755);
    return `/usr/local/sbin/${name}`;
  });
  return { [Symbol.dispose]: () => paths.forEach((path) => fs.rmSync(path)) };
}

Deno.env.set("PATH", "/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin");
