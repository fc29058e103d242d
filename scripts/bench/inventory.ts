/** How long an inventory query takes over a large fleet: `bench inventory [ENVOYS]`. */
import { DatabaseSync } from "node:sqlite";
import { groupHash, type Traits } from "../../src/contract/traits.ts";
import { collectTraits } from "../../src/envoy/traits/collect.ts";
import { startFleet } from "../fleet/mod.ts";
import type { Executables } from "../fleet/process.ts";
import type { LocalServer } from "../fleet/server.ts";
import { type Figures, spread, timed } from "./benchmark.ts";

const ROUNDS = 11;

/** Puts envoys straight into a server's database, as if each had enrolled and reported. */
export async function seedEnvoys(
  server: LocalServer,
  hosts: Iterable<[hostname: string, traits: Traits]>,
): Promise<void> {
  await server.stop();
  const db = new DatabaseSync(server.path("muster.db"));
  const addEnvoy = db.prepare(
    `INSERT INTO envoys
       (id, hostname, public_key, certificate, certificate_expires_at, enrolled_at, state)
     VALUES (?, ?, ?, '', 4000000000000, 0, '{"ip":"192.0.2.1"}')`,
  );
  const addGroup = db.prepare("INSERT INTO trait_groups VALUES (?, ?, ?, ?)");
  db.exec("BEGIN");
  for (const [hostname, traits] of hosts) {
    const id = crypto.randomUUID();
    addEnvoy.run(id, hostname, id);
    for (const [name, value] of Object.entries(traits)) {
      const json = JSON.stringify(value);
      addGroup.run(id, name, groupHash(json), json);
    }
  }
  db.exec("COMMIT");
  db.close();
  await server.start();
}

export async function inventory(executables: Executables, [size]: string[]): Promise<Figures> {
  const envoys = Number(size ?? 10_000);
  const { traits } = await collectTraits();
  await using fleet = await startFleet({ executables });
  await seedEnvoys(
    fleet.server,
    Array.from({ length: envoys }, (_, at) => {
      const os = { ...traits.os as Traits, version: String(at % 10) };
      // Every host has a network of its own, and one of a hundred sets of packages.
      const network = { ...traits.network as Traits, hostname: `host-${at}` };
      const packages = { ...traits.packages as Traits, count: at % 100 };
      return [`host-${at}`, { ...traits, os, network, packages }];
    }),
  );
  const show = ["os.id,kernel.release"];
  const queries = {
    where_a_tenth_match: () => fleet.api.getInventory({ where: ["os.version=3"], show }),
    where_on_packages: () => fleet.api.getInventory({ where: ["packages.count=1"], show }),
    where_all_differ: () => fleet.api.getInventory({ where: ["network.hostname=host-77"], show }),
    baseline_list_envoys: () => fleet.api.listEnvoys({}),
  };
  const figures: Figures = { envoys, trait_bytes_each: JSON.stringify(traits).length };
  for (const [name, query] of Object.entries(queries)) {
    const timings: number[] = [];
    for (let round = 0; round < ROUNDS; round++) timings.push(await timed(query));
    Object.assign(figures, spread(name, timings));
  }
  return figures;
}
