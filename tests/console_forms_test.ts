import { DatabaseSync } from "node:sqlite";
import { seedEnvoys } from "../scripts/bench/inventory.ts";
import { assert, motd, signedIn, startFleet, until } from "./support/mod.ts";
import { fetchPage } from "./support/pages.ts";
import { PASSWORD, session } from "./support/sign_in.ts";

Deno.test("the console's forms do what they say, as the person who sent them", async () => {
  const tree = {
    ...motd("hello"),
    "tasks/say.yaml":
      'command: echo {{ params.words }} {{ params.version }}\ntarget: "*"\nparams: { words: [a], version: 1.10 }',
    "workflows/once.yaml": 'target: "*"\nsteps: [{ name: say, task: say }]',
  };
  await using fleet = await startFleet({ envoys: ["web-1", "web-2"], tree });
  const { server, api } = fleet;
  await signedIn(server, "ann", "admin");
  const ann = await session(server, "ann");
  const post = async (path, form = {}, status = 200) => {
    const answer = await fetchPage(server, ann, path, {
      form,
      headers: { accept: "application/json" },
    });
    assert.equal(answer.status, status, answer.html);
    return JSON.parse(answer.html);
  };
  const ended = async ({ go }) => {
    const id = go.split("/").at(-1);
    await until("the task has ended", async () => (await api.getTask({ id })).task.finishedAt);
    return api.groupTaskResults({ id });
  };

  const named = { task: "say", "param.words": "x y\r\n$HOME\r\n", "param.version": "1.10" };
  assert.equal((await ended(await post("/tasks", named))).groups[0].stdout, "x y $HOME 1.10\n");
  const command = `seq 1 9000\r\nmkdir ${fleet.scratch.path("once")}`;
  const { task, groups } = await ended(
    await post("/tasks", { target: "*", command, batchSize: "1" }),
  );
  assert.deepEqual(
    groups.map(({ status, hostnames, abridged }) => [status, hostnames, abridged]),
    [["failed", ["web-2"], true], ["complete", ["web-1"], true]],
  );
  assert.match(groups[0].stdout, /^1\n.*…\n.*9000\n$/s);
  assert.match((await fetchPage(server, ann, `/tasks/${task.id}/web-2`)).html, /\n4500\n/);
  assert.match(
    (await post(`/tasks/${task.id}/preview`, { failed: "true" })).html,
    /Run on 1 host</,
  );
  assert.equal(
    (await ended(await post(`/tasks/${task.id}/rerun`, { failed: "true" }))).task.totalTargets,
    1,
  );
  assert.match(
    (await post("/workflows/preview", { name: "once", target: "web-1" })).html,
    /Run on 1 host</,
  );
  await post("/workflows", { name: "once", target: "web-1" });
  assert.equal((await api.listWorkflows()).workflows[0].target, "web-1");

  await post("/envoys/web-1/tags", { tags: " eu,canary  eu " });
  assert.deepEqual((await api.getTags({ id: "web-1" })).tags, ["eu", "canary"]);
  assert.match((await post("/config/freeze", { for: "soon" }, 400)).error, /Give a duration/);
  await post("/config/freeze", { for: "1h" });
  await assert.rejects(fleet.publish(motd("later")), /frozen/);
  await post("/config/unfreeze");
  await post("/secrets/lock");
  assert.match((await fetchPage(server, ann, "/")).html, /The secrets store is locked/);
  await post("/secrets/unlock");
  await post("/envoys/web-2/revoke");
  assert.equal((await api.fleetSummary()).total, 1);

  const twice = (password) => ({ password, password_again: password });
  await post("/users", {
    username: "bob",
    role: "operator",
    ...twice(PASSWORD),
    password_again: "other",
  }, 400);
  await post("/users", { username: "bob", role: "operator", ...twice(PASSWORD) });
  const { id } = await (await session(server, "bob")).whoAmI();
  await post(`/users/${id}`, { role: "auditor", email: "bob@example.org" });
  await post(`/users/${id}/password`, twice(" with spaces "));
  const bob = await (await session(server, "bob", { password: " with spaces " })).whoAmI();
  assert.deepEqual([bob.role, bob.email], ["auditor", "bob@example.org"]);
  assert.match((await fetchPage(server, ann, "/users/bob")).html, /action="[^"]*\/delete"/);
  assert.doesNotMatch((await fetchPage(server, ann, "/users/ann")).html, /action="[^"]*\/delete"/);
  await post(`/users/${id}/delete`);
  assert.match((await post("/users/ann/delete", {}, 409)).error, /last admin/);
  assert.match((await post("/tokens", { name: "ci" })).html, /svct_\w{48}/);
  await post("/account/password", { current: PASSWORD, ...twice("battery staple") });

  const { events } = await api.listAudit({ operator: "ann", limit: 9 });
  assert.deepEqual(events.map(({ event_type }) => event_type).reverse(), [
    "secrets_unlocked",
    "envoy.revoke",
    "user.create",
    "user.role_change",
    "user.update",
    "user.password_reset",
    "user.delete",
    "token.create",
    "user.password_change",
  ]);
});

Deno.test("a host that holds up reboots says so first, and only an operator may release it", async () => {
  await using fleet = await startFleet();
  const { server, api } = fleet;
  for (const role of ["admin", "viewer"]) await signedIn(server, role, role);
  await seedEnvoys(server, [["web-1", { os: { name: "Debian" } }]]);
  await server.stop();
  const wish = { id: "1", group: "", at_once: 1, reason: "", phase: "returned", problem: "<b>x" };
  const db = new DatabaseSync(server.path("muster.db"));
  db.prepare("INSERT INTO reboots SELECT id, ?, ?, ?, 0 FROM envoys")
    .run(JSON.stringify(wish), Date.now(), Date.now());
  db.close();
  await server.start();

  const [admin, viewer] = [await session(server, "admin"), await session(server, "viewer")];
  const { html } = await fetchPage(server, viewer, "/envoys/web-1");
  const right = html.split('<div class="stack">').at(-1);
  assert.match(right, /^(?:(?!<h2).)*<h2[^>]*>Reboot<.*class="banner warn".*&lt;b&gt;x/s);
  assert.doesNotMatch(html, /release-reboot/);
  const release = (person) =>
    fetchPage(server, person, "/envoys/web-1/release-reboot", { form: {} });
  assert.equal((await release(viewer)).status, 403);
  assert.equal((await release(admin)).status, 303);
  assert.deepEqual((await api.listReboots()).reboots, []);
});
