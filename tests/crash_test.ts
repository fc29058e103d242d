import { globSync } from "node:fs";
import * as fc from "fast-check";
import { sleep } from "../src/lib/timers.ts";
import { assert, motd, startFleet, treeOf, until } from "./support/mod.ts";

Deno.test("with the server stopped an envoy repairs drift, and reports it when the server is back", async () => {
  const tree = treeOf([{ name: "motd", type: "file", path: "$HOST/motd", source: "motd" }], {
    "files/motd": "right",
  });
  await using fleet = await startFleet({ envoys: ["h"], tree });
  const envoy = fleet.envoy("h");
  await fleet.server.stop("SIGKILL");
  Deno.writeTextFileSync(fleet.hostPath("h", "motd"), "first edit");
  await fleet.untilFile("h", "motd", "right");
  await until(
    "the run is on disk",
    async () => (await envoy.status()).last_run.trigger === "drift",
  );
  await envoy.stop("SIGKILL");
  Deno.writeTextFileSync(fleet.hostPath("h", "motd"), "second edit");
  envoy.start();
  await fleet.untilFile("h", "motd", "right");

  await fleet.server.start();
  await fleet.untilRun("h", ({ resources }) => resources[0].diff?.includes("second edit"));
  const edits = (await fleet.runs("h")).map(({ resources }) =>
    /\w+ edit/.exec(resources[0].diff)?.[0]
  );
  assert.deepEqual(edits, ["second edit", "first edit", undefined]);
  await until("the outbox is empty", async () => (await envoy.status()).unsent_results === 0);
});

Deno.test("a run that dies still owes its notification, and still reports its change", async () => {
  await using fleet = await startFleet({ envoys: ["h"] });
  await fleet.publish(treeOf([
    { name: "conf", type: "file", path: "$HOST/conf", content: "new", notify: ["restart"] },
    {
      name: "die",
      type: "exec",
      command: "touch $HOST/died; kill -9 $PPID",
      creates: "$HOST/died",
    },
    { name: "restart", type: "exec", command: "echo once >> $HOST/restarts", on_notify: "run" },
  ]));
  await fleet.envoy("h").process.finished;
  assert.deepEqual([fleet.read("h", "conf"), fleet.read("h", "restarts")], ["new", undefined]);
  fleet.envoy("h").start();
  await fleet.untilCurrent();
  assert.equal(fleet.read("h", "restarts"), "once\n");
  assert.deepEqual((await fleet.runs("h"))[0].resources.map(({ action }) => action), [
    "created",
    "noop",
    "updated",
  ]);
});

Deno.test("kill -9 of either side, at seeded moments of a publish, loses nothing", async () => {
  await using fleet = await startFleet({ envoys: ["h"], tree: motd("start") });
  const names = Array.from({ length: 20 }, (_, n) => `f${n}`);
  const textOf = (round) => `${round}\n`.repeat(2000);
  const treeFor = (round) =>
    treeOf(
      names.map((name) => ({ name, type: "file", path: `$HOST/${name}`, content: textOf(round) })),
    );
  const acknowledged = [];

  for (
    const [round, delay] of (await fc.sample(fc.noBias(fc.nat(250)), { seed: 7, numRuns: 10 }))
      .entries()
  ) {
    const publishing = fleet.publish(treeFor(round)).then(
      ({ version }) => acknowledged.push(version),
      () => {},
    );
    await sleep(delay);
    const victim = round % 2 ? fleet.server : fleet.envoy("h");
    await victim.stop("SIGKILL");
    await publishing;
    for (const text of names.map((name) => fleet.read("h", name))) {
      assert.ok(text === undefined || text === textOf(text[0]), "no file is ever half written");
    }
    await victim.start();
    await fleet.untilCurrent();
    const live = JSON.parse(fleet.server.read("live/configcrates/app.yaml")).resources[0].content;
    for (const name of names) assert.equal(fleet.read("h", name), live);
    // A fresh process, so that each round starts with the shortest wait before redialling.
    if (victim === fleet.server) await fleet.envoy("h").killAndRestart();
  }

  const { events } = await fleet.api.listAudit({ type: "config_publish" });
  const audited = events.map(({ payload }) => JSON.parse(payload).version);
  assert.ok(acknowledged.length >= 5 && acknowledged.every((version) => audited.includes(version)));
  assert.equal((await fleet.api.configStatus()).version, audited[0]);
  assert.equal((await fleet.api.verifyAudit()).valid, true);
  const ids = (await fleet.runs("h")).map(({ id }) => id);
  assert.equal(new Set(ids).size, ids.length);
  assert.deepEqual(globSync(".muster-*", { cwd: fleet.hostPath("h") }), []);
});
