import { isDeepStrictEqual } from "node:util";
import { assert, exits, startFleet, until } from "./support/mod.ts";

const file = (name, more) => ({ name, type: "file", path: `$HOST/${name}`, ...more });
const tree = (...resources) => ({
  "hosts/common.yaml": "configcrates: [app]",
  "hosts/all.yaml": 'envoys: [{ match: "*" }]',
  "configcrates/app.yaml": JSON.stringify({ resources }),
});
const sites = (for_each) => file("site", { for_each, path: "$HOST/{{ item }}" });

Deno.test("orphans", async ({ step }) => {
  const command = { name: "run", type: "exec", command: "true", on_notify: "run" };
  await using fleet = await startFleet({
    envoys: ["h"],
    tree: tree(sites(["a", "b"]), file("left"), file("off"), file("old"), file("broken"), command),
  });

  await step(
    "what leaves the policy is listed as orphaned, until it is managed again or gone",
    async () => {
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
      await exits(
        fleet.server.cli(["config", "orphans"]),
        0,
        /h +app\/site\[b\] +file +\S+\/h\/b /,
      );

      Deno.removeSync(fleet.hostPath("h", "b"));
      await fleet.publish(
        tree(sites(["a"]), file("off"), file("old"), file("left", { state: "absent" })),
      );
      await untilOrphans("app/broken");
      await fleet.publish(tree(sites(["a"]), file("off"), file("old"), file("broken")));
      await untilOrphans();
      assert.equal((await fleet.api.configStatus()).orphans, 0);
    },
  );

  await step(
    "a part of a file is known by what it is, and not by its resource's name",
    async () => {
      const parts = (prefix) =>
        [
          { type: "line", line: "secret" },
          { type: "block", marker: "m", content: "b" },
          { type: "ini", key: "k", value: prefix },
        ].map((part) => file(prefix + part.type, { ...part, path: "$HOST/f", create: true }));
      const orphansUnder = async (...resources) => {
        await fleet.publish(tree(...resources));
        await fleet.untilCurrent();
        const [envoy] = (await fleet.api.listOrphans()).envoys;
        return envoy?.orphans.map(({ subject }) => subject.split("/").at(-1)) ?? [];
      };
      const earlier = [sites(["a"]), file("off"), file("old"), file("broken")];
      await orphansUnder(...earlier.map((own) => ({ ...own, state: "absent" })));
      await orphansUnder(...parts("old-"));
      assert.deepEqual(await orphansUnder(...parts("new-")), []);
      assert.deepEqual(await orphansUnder(), ["f: line 2bb80d53", "f: m", "f: k"]);
      assert.deepEqual(await orphansUnder(file("f", { content: "whole" })), []);
    },
  );
});
