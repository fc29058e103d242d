/** Opens what each release stored. Its addresses and paths are fixed, so this needs a system of its own. */
import { readdirSync, rmSync } from "node:fs";
import { Fleet } from "../../scripts/fleet/mod.ts";
import { ROOT } from "../../scripts/paths.ts";
import { assert, defaultExecutables, exits, request, run, Scratch, until } from "../support/mod.ts";
import { read, sh } from "./scratch_system.ts";

const RELEASES = `${ROOT}/tests/fixtures/releases`;

async function assertWhole({ api, server }) {
  assert.equal((await api.getSecret({ path: "db/password" })).value, "hunter2");
  const { docs: [document] } = await api.listDocuments();
  assert.equal(await (await api.downloadDocument(document)).text(), "How we back up.");
  assert.deepEqual((await api.getEnvoy({ id: "web-1" })).tags, ["kept"]);
  const { tasks: [{ id }] } = await api.listTasks();
  assert.equal((await api.getTask({ id })).targets[0].stdout, "done\n");
  assert.equal((await api.configStatus()).healthy, true);
  assert.equal(server.read("live/files/logo"), "a logo");
  const body = { username: "ann", password: "correct horse" };
  const signIn = await request(server, "POST", "/api/v1/auth/login", { body, token: undefined });
  assert.equal(signIn.status, 200);
  const { valid, warnings } = await api.verifyAudit();
  assert.deepEqual([valid, warnings], [true, []]);
}

for (const version of readdirSync(RELEASES)) {
  Deno.test(`what ${version} stored opens whole`, async () => {
    await using fleet = new Fleet(new Scratch(), defaultExecutables(), { api: 8443, grpc: 1530 });
    const { scratch, server } = fleet;
    await sh(`rm -rf /var/lib/kept; mkdir /var/lib/kept
      tar -xzf ${RELEASES}/${version}/data.tar.gz -C ${scratch.root}`);

    // With no server, all that the envoy knows is from its own folder.
    const envoy = fleet.newEnvoy("web-1");
    envoy.start();
    await until("it has converged", () => read("/var/lib/kept/logo") === "a logo");
    assert.equal(read("/var/lib/kept/settings"), "web-1 hunter2");

    await server.start();
    await assertWhole(fleet);
    await fleet.untilRun("web-1", (report) => JSON.stringify(report).includes("-defaced"));
    const { snapshots } = await fleet.api.listSnapshots({ id: "web-1" });
    const first = snapshots.findLast(({ path }) => path === "/var/lib/kept/logo");
    await fleet.api.restoreSnapshot({ id: "web-1", snapshot: first.id });
    assert.equal(read("/var/lib/kept/logo"), "before Muster");

    await server.stop();
    rmSync(server.folder, { recursive: true });
    const restore = ["backup", "restore", scratch.path("backup.tar.gz"), server.folder];
    await exits(run([...fleet.executables.muster, ...restore]), 0);
    await server.start();
    await assertWhole(fleet);
  });
}
