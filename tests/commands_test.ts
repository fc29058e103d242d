import {
  assert,
  defaultExecutables,
  exits,
  run,
  Scratch,
  startFleet,
  treeOf,
  until,
} from "./support/mod.ts";

Deno.test("a daemon that a command starts outlives the envoy, though it prints", async () => {
  using scratch = new Scratch();
  const command =
    "(for n in 1 2 3 4 5 6 7 8; do sleep 0.2; echo $n; echo $n >&2; done; touch done) &";
  const resources = [{ name: "daemon", type: "exec", command, cwd: scratch.root, unless: "false" }];
  scratch.write({ "c.yaml": JSON.stringify({ resources }) });
  await exits(run([...defaultExecutables().envoy, "apply", scratch.path("c.yaml")]), 0);
  await until("it has finished", () => scratch.read("done") === "", { limitMs: 15_000 });
});

Deno.test("a slow command", async ({ step }) => {
  const settings = { checkin: { converge_interval: "1h" } };
  await using fleet = await startFleet({ envoys: ["h"], settings });

  await step(
    "drift is repaired while a slow command runs, and what it notifies follows",
    async () => {
      const tree = treeOf([
        { name: "conf", type: "file", path: "$HOST/conf", content: "right", notify: ["reload"] },
        { name: "reload", type: "exec", command: "echo >> $HOST/reloads", on_notify: "run" },
        {
          name: "slow",
          type: "exec",
          command: "touch $HOST/begun; while test -e $HOST/stall; do sleep 0.05; done",
          only_if: "test -e $HOST/stall",
        },
        { name: "later", type: "file", path: "$HOST/later", content: "right" },
      ]);
      await fleet.publish(tree);
      await fleet.untilCurrent();
      fleet.scratch.write({ "hosts/h/stall": "" });
      await fleet.api.updateEnvoy({ id: "h" });
      await fleet.untilFile("h", "begun", "");
      fleet.scratch.write({ "hosts/h/conf": "wrong", "hosts/h/later": "wrong" });
      for (const name of ["conf", "later"]) await fleet.untilFile("h", name, "right");

      Deno.removeSync(fleet.hostPath("h", "stall"));
      await fleet.untilFile("h", "reloads", "\n\n");
      const { resources } = await fleet.untilRun("h", ({ trigger }) => trigger === "forced");
      assert.deepEqual(resources.map(({ action }) => action), [
        "updated",
        "noop",
        "updated",
        "updated",
      ]);
    },
  );

  await step(
    "a command that outlives a killed envoy is not started again beside itself",
    async () => {
      fleet.scratch.write({ "hosts/h/stall": "" });
      const command =
        "echo start >> $HOST/log; while test -e $HOST/stall; do sleep 0.05; done; touch $HOST/seeded";
      await fleet.publish(
        treeOf([{ name: "seed", type: "exec", command, creates: "$HOST/seeded" }]),
      );
      const envoy = fleet.envoy("h");
      await fleet.untilFile("h", "log", "start\n");
      await envoy.killAndRestart();
      await until("it waits", () => envoy.process.stderr.includes("waiting for commands"));
      Deno.removeSync(fleet.hostPath("h", "stall"));
      await fleet.untilCurrent();
      assert.equal(fleet.read("h", "log"), "start\n");
    },
  );
});
