import { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import tar from "tar-stream";
import { assert, exits, motd, startFleet } from "./support/mod.ts";

Deno.test("reload reads live/, and after a failed one the last good tree serves on, even past a restart", async () => {
  await using fleet = await startFleet({ envoys: ["h"], tree: motd("published") });
  fleet.writeTree(motd("edited"), "server/live");
  await exits(fleet.server.cli(["config", "reload"]), 0, /version 3/);
  await fleet.untilFile("h", "motd", "edited");

  fleet.scratch.write({ "server/live/configcrates/app.yaml": "resources: [" });
  await exits(
    fleet.server.cli(["config", "reload"]),
    1,
    /configcrates\/app.yaml:1:\d+: invalid YAML/,
  );
  await fleet.server.killAndRestart();
  const { healthy, version, last_error } = await fleet.api.configStatus();
  assert.deepEqual([healthy, version], [false, 3]);
  assert.match(last_error, /app.yaml/);
  await exits((await fleet.enroll("new")).cli(["once"]), 0);
  assert.equal(fleet.read("new", "motd"), "edited");

  // An emptied folder is a valid tree, and would take every policy away.
  for (const name of ["hosts", "configcrates"]) {
    Deno.removeSync(fleet.server.path(`live/${name}`), { recursive: true });
  }
  await exits(fleet.server.cli(["config", "reload"]), 1, /reload with --allow-unmatched/);
  await fleet.server.killAndRestart();
  const after = await fleet.api.configStatus();
  assert.deepEqual([after.healthy, after.version, after.envoys.matched], [false, 3, 2]);

  Deno.removeSync(fleet.server.path("live"), { recursive: true });
  await assert.rejects(fleet.api.reloadConfig(), /no folder/);
  await fleet.server.killAndRestart();
  assert.match(fleet.server.read("live/configcrates/app.yaml"), /edited/);
  await exits(fleet.server.cli(["config", "status"]), 0, /healthy\n.*version 3/);
});

Deno.test("publishing", async ({ step }) => {
  await using fleet = await startFleet({ envoys: ["h"] });

  await step("publishes made at once never mix", async () => {
    const outcomes = await Promise.all(
      [0, 1, 2, 3].map((n) => fleet.publish({ ...motd(`${n}`), "files/mark": `${n}` })),
    );
    assert.deepEqual(outcomes.map(({ version }) => version).sort(), [2, 3, 4, 5]);
    const last = String(outcomes.findIndex(({ version }) => version === 5));
    assert.equal(fleet.server.read("live/files/mark"), last);
    await fleet.untilCurrent();
    assert.equal(fleet.read("h", "motd"), last);
  });

  await step("nothing in an upload can land outside the tree, or pass its limit", async () => {
    for (
      const header of [{ name: "../../escaped" }, { name: fleet.scratch.path("escaped") }, {
        name: "files/l",
        type: "symlink",
        linkname: "/",
      }]
    ) {
      const upload = tar.pack();
      upload.entry(header, Buffer.alloc(0));
      upload.finalize();
      await assert.rejects(fleet.api.publishTree({ upload }), {
        status: 400,
        message: /not a plain file inside/,
      });
    }
    const huge = tar.pack();
    huge.entry({ name: "files/huge", size: 257 * 1024 * 1024 }).on("error", () => {}).write(
      Buffer.alloc(1024),
    );
    await assert.rejects(fleet.api.publishTree({ upload: huge }), {
      status: 413,
      message: /256 MiB/,
    });
    assert.ok(
      !existsSync(fleet.server.path("escaped")) && !existsSync(fleet.scratch.path("escaped")),
    );
  });

  await step(
    "an invalid tree is refused by the CLI and by the server, and changes nothing",
    async () => {
      await fleet.publish(motd("good"));
      await fleet.untilCurrent();
      const before = await fleet.api.configStatus();
      const bad = {
        ...motd("bad"),
        "configcrates/b.yaml":
          "resources:\n  - name: x\n    type: file\n    path: /x\n    ownr: root",
      };
      const message =
        /configcrates\/b.yaml:5:5: unknown key "ownr" in a file resource. Did you mean "owner"\?/;
      for (const verb of ["validate", "publish"]) {
        await exits(fleet.server.cli(["config", verb, fleet.writeTree(bad)]), 1, message);
      }
      await assert.rejects(fleet.publish(bad), { status: 400, message });
      await exits(fleet.server.cli(["config", "publish", "."]), 1, /not a stacks tree/);

      const unmatched = fleet.writeTree({
        ...motd("x"),
        "hosts/all.yaml": "envoys: [{ match: other }]",
        "files/new": "x",
      });
      await exits(
        fleet.server.cli(["config", "publish", unmatched]),
        1,
        /no block would match h.*--allow-unmatched/s,
      );
      assert.deepEqual(await fleet.api.configStatus(), before);
      assert.ok(!existsSync(fleet.server.path("live/configcrates/b.yaml")));
      await exits(
        fleet.server.cli(["config", "publish", unmatched, "--allow-unmatched"]),
        0,
        /added +files\/new\n +changed +hosts\/all.yaml/,
      );
      await fleet.untilCurrent();
      assert.equal(fleet.read("h", "motd"), "good", "what leaves the policy stays on the host");
    },
  );
});
