import * as fs from "node:fs";
import { SnapshotStore } from "../src/envoy/snapshots/store.ts";
import { StateFolder } from "../src/envoy/state/folder.ts";
import { assert, auditTypes, exits, Scratch, startFleet, treeOf, until } from "./support/mod.ts";

Deno.test("what a file was before Muster can be listed and restored, and stays restored", async () => {
  await using fleet = await startFleet({ envoys: ["h"] });
  const path = fleet.hostPath("h", "conf");
  const original = new Uint8Array([0, 255, 13, 10]);
  fleet.scratch.write({ "hosts/h/conf": original });
  fs.chmodSync(path, 0o640);
  await fleet.publish(treeOf([
    { name: "conf", type: "file", path: "$HOST/conf", content: "managed", mode: "0644" },
    { name: "made", type: "file", path: "$HOST/sub/made", content: "x" },
    { name: "folder", type: "directory", path: "$HOST/folder" },
  ]));
  await fleet.untilCurrent();
  fleet.scratch.write({ "hosts/h/conf": "a hand edit" });
  await fleet.untilRun("h", ({ trigger }) => trigger === "drift");

  const { snapshots: [edit, made, first, ...more] } = await fleet.api.listSnapshots({ id: "h" });
  assert.deepEqual([edit.size, made.existed, first.resource, more], [11, false, "app/conf", []]);
  await exits(
    fleet.server.cli(["envoys", "snapshots", "h", fleet.hostPath("h", "sub")]),
    0,
    /^[^\n]*\n.*made +not there +app\/made\n$/,
  );
  await exits(fleet.server.cli(["envoys", "restore", "h", first.id]), 0, /app\/conf is skipped/);
  await fleet.api.restoreSnapshot({ id: "h", snapshot: made.id });
  await fleet.envoy("h").stop();
  await exits(
    fleet.envoy("h").cli(["once"]),
    1,
    /skipped +app\/conf .* was restored from snapshot/,
  );
  assert.deepEqual([Deno.readFileSync(path), fs.statSync(path).mode & 0o777], [original, 0o640]);
  assert.equal(fleet.read("h", "sub/made"), undefined);
  await assert.rejects(fleet.api.listSnapshots({ id: "h" }), {
    status: 503,
    message: /h (is not connected|lost)/,
  });

  fleet.envoy("h").start();
  await fleet.api.updateEnvoy({ id: "h" });
  await fleet.untilFile("h", "conf", "managed");
  await assert.rejects(fleet.api.restoreSnapshot({ id: "h", snapshot: "../identity" }), {
    status: 404,
  });
  assert.deepEqual((await auditTypes(fleet.server)).filter((type) => type.startsWith("snapshot")), [
    ...["snapshot.restore", "snapshot.restored", "snapshot.restore", "snapshot.restored"],
    ...["snapshot.restore", "snapshot.restore_failed"],
  ]);

  fleet.server.configure({ database: { retention: "1s" } });
  await fleet.server.killAndRestart();
  await until(
    "they expire",
    () => fleet.api.listSnapshots({ id: "h" }).then(({ total }) => total === 0, () => false),
  );
  assert.deepEqual(fs.readdirSync(fleet.envoy("h").path("snapshots")), []);
});

Deno.test("snapshots keep within their limits, and a file's first goes last", () => {
  using scratch = new Scratch();
  const open = () =>
    new SnapshotStore(new StateFolder(scratch.root), { bytes: 60, perPath: 3, count: 5 });
  const store = open();
  let turn = 0;
  const add = (path, size) => {
    const taken_at = new Date(++turn).toISOString();
    const about = {
      path,
      taken_at,
      resource: `${turn}`,
      existed: true,
      size,
      mode: 0,
      uid: 0,
      gid: 0,
    };
    store.add(about, new Uint8Array(size));
    store.trim();
    return open().all.map(({ path, resource }) => path + resource).join(" ");
  };
  for (let n = 0; n < 4; n++) add("a", 10);
  assert.equal(add("a", 10), "a1 a4 a5");
  assert.equal(add("b", 40), "a1 a5 b6");
  for (const path of ["c", "d"]) add(path, 0);
  assert.equal(add("e", 0), "a1 b6 c7 d8 e9");
  assert.equal(fs.readdirSync(scratch.path("snapshots")).length, 10);
});
