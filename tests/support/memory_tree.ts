import { Buffer } from "node:buffer";
import { formatProblem } from "../../src/lib/problems.ts";
import { loadTree } from "../../src/policy/tree/load.ts";
import { assert } from "./mod.ts";

/** Loads a tree from memory. A file that is not text is written as JSON, which is YAML too. */
export function loadFrom(files) {
  const entries = Object.keys(files).sort().map((path) => {
    const given = files[path];
    const bytes = Buffer.from(typeof given === "string" ? given : JSON.stringify(given));
    return [path, { size: bytes.length, chunks: () => [bytes] }];
  });
  return loadTree(new Map(entries));
}

/** Asserts that problems or warnings match these patterns, one for one. */
export function assertLines(problems, patterns) {
  const lines = problems.map(formatProblem);
  assert.equal(lines.length, patterns.length, lines.join("\n"));
  patterns.forEach((pattern, index) => assert.match(lines[index], pattern));
}

/** Empty configcrates. */
export function crates(...names) {
  return Object.fromEntries(names.map((name) => [`configcrates/${name}.yaml`, ""]));
}

/** A tree with every kind of level. Each sets `vars.by` and its own key of `vars.seen`. */
export const LAYERED = {
  ...crates("base", "motd", "web-base", "sshd", "monitoring", "debug", "profiler", "unused"),
  "configcrates/nginx.yaml": `vars: { by: default, own: 1.10 }
resources: [{ name: conf, type: file, path: /conf, content: "{{ vars.by }}" }]`,
  "roles.yaml": `roles:
  web: { includes: linux, configcrates: [nginx, base], vars: { by: web, seen: { web: 1 } } }
  linux: { configcrates: [sshd], vars: { by: linux, seen: { linux: 1 } } }`,
  "environments.yaml": `environments:
  production: { configcrates: [monitoring], vars: { by: production, seen: { production: 1 } } }
  lab:`,
  "hosts/common.yaml": "configcrates: [base, motd]\nvars: { by: root, seen: { root: 1 } }",
  "hosts/db.yaml": "envoys: [{ match: db-*, roles: linux }]",
  "hosts/web/common.yaml": "configcrates: web-base\nvars: { by: folder, seen: { folder: 1 } }",
  "hosts/web/envoys.yaml": `envoys:
  - match: web-*
    environment: production
    roles: [web]
    configcrates: [debug]
    exclude: [motd]
    vars: { by: block }
    overrides:
      WEB-7: { vars: { by: override }, configcrates: [profiler], exclude: debug }
  - { match: edge-1, environment: production, roles: web }
  - { match: edge-2, environment: lab, roles: web }
  - { match: edge-3 }`,
};
