/** How long a large tree takes to validate, and to resolve for every host of a large fleet. */
import { Buffer } from "node:buffer";
import { parseYaml } from "../../src/lib/yaml.ts";
import { readWhole, type TreeFile } from "../../src/policy/tree/files.ts";
import { loadTree } from "../../src/policy/tree/load.ts";
import { ServedTree } from "../../src/server/features/config/served_tree.ts";
import { type Figures, spread, timed } from "./benchmark.ts";

const SIZE = { configcrates: 500, roles: 50, folders: 40, blocks: 2000, hostnames: 10_000 };
const ROUNDS = 5;

const times = <T>(length: number, make: (n: number) => T): T[] =>
  Array.from({ length }, (_, n) => make(n));

function configcrate(n: number): string {
  return `vars: { port: ${8000 + n} }
resources:
  - { name: folder, type: directory, path: /etc/app-${n}, mode: 0755 }
  - name: config
    type: file
    path: /etc/app-${n}/app.conf
    content: "listen {{ vars.port }} for app-${n} at {{ vars.site }}"
    notify: [reload]
  - { name: reload, type: exec, command: app-${n} reload, on_notify: run }
`;
}

/** Each block has a var of its own, so that no two share a policy. */
function block(n: number): string {
  return `  - match: "group-${n}-*"
    environment: production
    roles: [role-${n % SIZE.roles}]
    configcrates: [app-${n % SIZE.configcrates}, app-${(n * 7 + (n >> 9)) % SIZE.configcrates}]
    vars: { group: ${n} }
`;
}

function largeTree(): Map<string, TreeFile> {
  const files = new Map<string, TreeFile>();
  const add = (path: string, text: string): void => {
    const bytes = Buffer.from(text);
    files.set(path, { size: bytes.length, chunks: () => [bytes] });
  };
  const role = (n: number): string =>
    `  role-${n}: { configcrates: [${times(5, (k) => `app-${n * 5 + k}`)}] }\n`;
  times(SIZE.configcrates, (n) => add(`configcrates/app-${n}.yaml`, configcrate(n)));
  add("roles.yaml", `roles:\n${times(SIZE.roles, role).join("")}`);
  add("environments.yaml", "environments: { production: { configcrates: [app-499] } }");
  add("hosts/common.yaml", "configcrates: [app-497, app-498]");
  const each = SIZE.blocks / SIZE.folders;
  for (let site = 0; site < SIZE.folders; site++) {
    add(`hosts/site-${site}/common.yaml`, `vars: { site: site-${site} }`);
    const blocks = times(each, (n) => block(site * each + n));
    add(`hosts/site-${site}/envoys.yaml`, `envoys:\n${blocks.join("")}`);
  }
  return files;
}

/** It runs the server's own code in this process, on a tree in memory. */
export async function publish(): Promise<Figures> {
  const files = largeTree();
  const timings: Record<string, number[]> = {};
  const measure = async (name: string, work: () => Promise<unknown>): Promise<void> => {
    (timings[name] ??= []).push(await timed(work));
  };
  for (let round = 0; round < ROUNDS; round++) {
    for (const hosts of [SIZE.hostnames, 10 * SIZE.hostnames]) {
      const hostnames = times(hosts, (n) => `group-${n % SIZE.blocks}-${n}`);
      await measure(`validate_and_resolve_${hosts}`, async () => {
        const served = new ServedTree((await loadTree(files)).tree);
        const policies = new Set(hostnames.map((name) => served.policyFor(name).body.hash));
        if (policies.size !== SIZE.blocks) throw new Error("the hosts did not fill every block");
      });
    }
    // The floor: reading the same YAML, and checking nothing.
    await measure("baseline_parse_yaml", () => {
      for (const [path, file] of files) parseYaml(path, readWhole(file));
      return Promise.resolve();
    });
  }
  const figures = Object.entries(timings).map(([name, ms]) => spread(name, ms));
  const { configcrates, blocks } = SIZE;
  return Object.assign({ configcrates, blocks, rounds: ROUNDS }, ...figures);
}
