import { join } from "node:path";
import { ROOT } from "../scripts/paths.ts";
import { readWhole } from "../src/policy/tree/files.ts";
import { readTreeFolder } from "../src/policy/tree/folder.ts";
import { assert, exits, startFleet, until } from "./support/mod.ts";

/** The example as it is, except that each host's `/etc` is a scratch folder. */
const EXAMPLE = Object.fromEntries(
  [...readTreeFolder(join(ROOT, "docs/examples/shop"))].map(([path, file]) => [
    path,
    new TextDecoder().decode(readWhole(file)).replace("etc: /etc", 'etc: "$HOST"'),
  ]),
);

Deno.test("the shop example gives virtual hosts, backends that follow a role, and a password", async () => {
  await using fleet = await startFleet({ envoys: ["lb-1", "staging-app-1"] });
  for (const own of ["production", "staging"]) {
    await fleet.api.setSecret({ path: `shop/${own}/database`, value: `${own}/pass` });
  }
  const published = await exits(
    fleet.server.cli(["config", "publish", fleet.writeTree(EXAMPLE), "--wait"]),
    1,
  );
  assert.match(published.stdout, /lookups.backends found no host that has reported network.ip/);
  assert.equal(published.stderr, "", "it has no warning");

  const backends = () =>
    fleet.read("lb-1", "nginx/conf.d/backends.conf")?.match(/(?<=# ).*/g).join();
  for (const hostname of ["app-2", "app-1"]) (await fleet.enroll(hostname)).start();
  await until("both are backends", () => backends() === "app-1,app-2");
  await fleet.untilCurrent();
  const { traits } = await fleet.api.getTraits({ hostname: "app-1" });
  assert.ok(
    fleet.read("lb-1", "nginx/conf.d/backends.conf").includes(`server ${traits.network.ip}:8080;`),
  );
  const sites = ["shop", "blog", "beta"].map((name) =>
    fleet.read("lb-1", `nginx/conf.d/${name}.conf`)
  );
  assert.deepEqual(
    sites.map((text) => [/server_name (\w+)/.exec(text)[1], text.includes("deny")]),
    [
      ["shop", false],
      ["blog", false],
      ["beta", true],
    ],
  );
  assert.match(fleet.read("app-1", "shop/settings.ini"), /shop:production%2Fpass@db\./);
  assert.match(
    fleet.read("staging-app-1", "shop/settings.ini"),
    /shop:staging%2Fpass@staging-db\./,
  );
  assert.equal((await fleet.api.secretRotated({ path: "shop/production/database" })).affected, 2);
  const runs = await fleet.runs("lb-1");
  assert.equal(new Set(runs.slice(0, -1).map(({ policy_hash }) => policy_hash)).size, 1);
  assert.deepEqual([runs[0].status, runs[0].drift], ["converged", "none"]);

  // Moving a host to another environment changes the balancer, whose own policy stays the same.
  const moved = EXAMPLE["hosts/envoys.yaml"].replace(
    "environment: staging",
    "environment: production",
  );
  const tree = fleet.writeTree({ ...EXAMPLE, "hosts/envoys.yaml": moved });
  await exits(
    fleet.server.cli(["config", "plan", tree]),
    0,
    /^lb-1\n.*backends.*(\n.*)+\+ .*# staging-app-1/m,
  );
  await fleet.envoy("app-2").stop();
  await exits(fleet.server.cli(["config", "publish", tree, "--wait"]), 0, /2 of 2 converged/);
  assert.equal(backends(), "app-1,app-2,staging-app-1", "a host that is away is still found");
  await fleet.api.revokeEnvoy({ id: "app-2" });
  await until("a revoked one is not", () => backends() === "app-1,staging-app-1");

  await fleet.server.stop();
  await fleet.envoy("lb-1").stop();
  Deno.removeSync(fleet.hostPath("lb-1"), { recursive: true });
  await exits(fleet.envoy("lb-1").cli(["once"]), 0);
  assert.equal(backends(), "app-1,staging-app-1");
});
