import { isDeepStrictEqual } from "node:util";
import { until } from "../scripts/fleet/mod.ts";
import { assert, exits, startFleet } from "./support/mod.ts";

const file = (name, more) => ({ name, type: "file", path: `$HOST/${name}`, ...more });
const tree = (...resources) => ({
  "hosts/common.yaml": "configcrates: [app]",
  "hosts/all.yaml": 'envoys: [{ match: "*" }]',
  "configcrates/app.yaml": JSON.stringify({ resources }),
});
const sites = (for_each) => file("site", { for_each, path: "$HOST/{{ item }}" });

Deno.test("what leaves the policy is listed as orphaned, until it is managed again or gone", async () => {
  const command = { name: "run", type: "exec", command: "true", on_notify: "run" };
  await using fleet = await startFleet({
    envoys: ["h"],
    tree: tree(sites(["a", "b"]), file("left"), file("off"), file("old"), file("broken"), command),
  });
  const untilOrphans = (...expected) =>
    until(`the orphans are ${expected}`, async () => {
      const [envoy] = (await fleet.api.listOrphans()).envoys;
      return isDeepStrictEqual(envoy?.orphans.map(({ resource }) => resource) ?? [], expected);
    });

  await fleet.publish(tree(
    sites(["a"]),
    file("off", { when: 'hostname != "h"' }),
    file("renamed", { path: "$HOST/old" }),
    file("broken", { path: "$HOST/{{ traits.missing }}" }),
  ));
  await untilOrphans("app/site[b]", "app/left", "app/off");
  assert.equal(fleet.read("h", "left"), "");
  await exits(fleet.server.cli(["config", "status"]), 0, /Orphans +3 /);
  await exits(fleet.server.cli(["config", "orphans"]), 0, /h +app\/site\[b\] +file +\S+\/h\/b /);

  Deno.removeSync(fleet.hostPath("h", "b"));
  await fleet.publish(
    tree(sites(["a"]), file("off"), file("old"), file("left", { state: "absent" })),
  );
  await untilOrphans("app/broken");
  await fleet.publish(tree(sites(["a"]), file("off"), file("old"), file("broken")));
  await untilOrphans();
  assert.equal((await fleet.api.configStatus()).orphans, 0);
});
