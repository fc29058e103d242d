import { Buffer } from "node:buffer";
import * as fs from "node:fs";
import { api } from "../src/contract/api.ts";
import {
  assert,
  auditTypes,
  exits,
  Process,
  request,
  Scratch,
  startFleet,
  treeOf,
  until,
} from "./support/mod.ts";
import { identityOf, RawEnvoy } from "./support/raw_envoy.ts";
import { lacksVault, startVault } from "./support/vault.ts";

/** The file `password` holds the secret `db/password`, and `restarts` counts its rotations. */
function watching(banner = "") {
  return treeOf([
    { name: "password", type: "file", path: "$HOST/password", content: "secret:db/password" },
    { name: "banner", type: "file", path: "$HOST/banner", content: banner },
    {
      name: "restart",
      type: "exec",
      command: "echo restarted >> $HOST/restarts",
      on_notify: "run",
      watch_secret: ["db/password"],
    },
  ]);
}

Deno.test("a planted secret reaches its file, and appears nowhere else", async () => {
  const [first, second] = ["fir5t-{{ pl4nted }}-V4LUE", "sec0nd-pl4nted-V4LUE"];
  await using fleet = await startFleet({
    envoys: ["db", "web"],
    settings: { log: { level: "debug" } },
  });
  const seen = [];
  const cli = async (args, code = 0, stdin) =>
    seen.push(await exits(fleet.server.cli(args, { stdin }), code));
  const treeWith = (conf, more = []) =>
    fleet.writeTree({
      "hosts/all.yaml": `envoys:
  - { match: db, configcrates: [db] }
  - { match: web, configcrates: [web] }`,
      "hosts/common.yaml": "vars: { password: secret:db/password, user: app }",
      "configcrates/web.yaml":
        'resources: [{ name: a, type: file, path: "$HOST/a", content: "{{ vars.user }}" }]',
      "configcrates/db.yaml": JSON.stringify({
        resources: [{ name: "conf", type: "file", path: "$HOST/conf", template: "conf" }, ...more],
      }),
      "templates/conf": conf,
    }, "tree");
  const failing = [
    ["shout", "echo {{ vars.password | upcase }}; false"],
    ["blab", "cat $HOST/conf; cut -c10- $HOST/conf | base64; false"],
  ].map(([name, command]) => ({ name, type: "exec", command, continue_on_error: true }));
  failing.push(
    {
      name: "mode",
      type: "file",
      path: "$HOST/m",
      mode: "secret:db/password",
      continue_on_error: true,
    },
    { name: "each", type: "file", path: "$HOST/{{ item }}", for_each: ["secret:db/password"] },
    { name: "near", type: "line", path: "$HOST/conf.extra", line: "x", create: true },
  );

  const tree = treeWith("password={{ vars.password }}\n");
  await exits(
    fleet.server.cli(["config", "publish", tree]),
    1,
    /common.yaml:1:19: there is no secret "db\/password"/,
  );
  await cli(["secrets", "set", "db/password"], 0, `${first}\n`);
  await cli(["config", "plan", tree]);
  await cli(["config", "publish", tree, "--wait"]);
  assert.equal(fleet.read("db", "conf"), `password=${first}\n`, "it is never rendered");
  await cli(["config", "plan", treeWith("password={{ vars.password }}\n#\n", failing)], 1);
  await cli(["config", "publish", tree, "--wait"], 1);
  const { resources } = (await fleet.runs("db"))[0];
  assert.equal(resources[1].output, undefined);
  assert.match(resources[2].output, /^password=\*{8}\n#\n\*{8}/);
  await cli(["task", "run", "db", "--", "cat", fleet.hostPath("db", "conf")]);
  await cli(["secrets", "set", "db/password"], 0, second);
  await fleet.untilFile("db", "conf", `password=${second}\n#\n`);

  // The envoy forgets the secret before the file that holds it is written over.
  Deno.removeSync(`${tree}/configcrates/db.yaml`);
  fleet.scratch.write({ "tree/configcrates/db.yaml": "" });
  await cli(["config", "publish", tree, "--wait"]);
  seen.push(await fleet.envoy("db").stop());
  fleet.envoy("db").start();
  await fleet.untilConnected("db");
  await cli(["config", "plan", treeWith("no password\n")]);
  await cli(["config", "publish", tree, "--wait"]);
  await cli(["config", "publish", treeWith("diffs are back\n"), "--wait"]);
  assert.match((await fleet.runs("db"))[0].resources[0].diff, /-no password/);

  for (const args of [["config", "trace", "db"], ["config", "orphans"], ["audit", "list"]]) {
    await cli(args);
  }
  seen.push(await fleet.envoy("db").cli(["status", "--json"]));
  const reads = Object.values(api).filter(({ method, response }) =>
    method === "GET" && response.parse
  );
  for (const { path } of reads) {
    for (const id of path.includes("{") ? ["db", "web", "1", "2", "3"] : [""]) {
      const query = "?hostname=db&var=password&limit=100";
      seen.push(await request(fleet.server, "GET", path.replace(/\{\w+\}/g, id) + query));
    }
  }
  assert.ok((await fleet.api.listSnapshots({ id: "db" })).total > 3);

  await fleet.api.rollbackConfig({ version: "2" });
  await fleet.untilFile("db", "conf", `password=${second}\n`);
  await fleet.untilCurrent();
  for (const part of [fleet.envoy("db"), fleet.envoy("web")]) seen.push(await part.stop());
  const documentsFor = async (hostname) => {
    using raw = new RawEnvoy(fleet.server, identityOf(fleet.envoy(hostname)));
    await raw.greet();
    raw.send("checkIn", {});
    await raw.next("checkInAck");
    return raw.received.filter((m) => m.case === "document").map(({ value }) =>
      `${Buffer.from(value.body)}`
    );
  };
  assert.ok((await documentsFor("db")).some((body) => body.includes(second)));
  seen.push(await documentsFor("web"), await fleet.server.stop("SIGKILL"));

  const files = ["server", "envoys"].flatMap((top) =>
    fs.readdirSync(fleet.scratch.path(top), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile()).map(({ parentPath, name }) => `${parentPath}/${name}`)
  );
  assert.ok(
    ["muster.db-wal", "policy.json", ".sealed"].every((end) => files.some((f) => f.endsWith(end))),
  );
  const leak = new RegExp(
    `pl4nted|${[first, second].map((own) => btoa(own).slice(0, 16)).join("|")}`,
    "i",
  );
  for (const own of seen) assert.doesNotMatch(JSON.stringify(own), leak);
  for (const path of files) {
    // A host's own books may name the file that was called after the secret, and nothing more.
    const text = fs.readFileSync(path, "latin1");
    const own = path.startsWith(fleet.envoy("db").stateDir);
    assert.doesNotMatch(own ? text.replace(/hosts\/db\/[^"]*"/g, "") : text, leak, path);
  }
});

Deno.test("a rotation notifies its watchers once, and a locked store leaves envoys as they are", async () => {
  await using fleet = await startFleet({ envoys: ["h"] });
  const secrets = (args, stdin) => fleet.server.cli(["secrets", ...args], { stdin });
  const set = (value) => fleet.api.setSecret({ path: "db/password", value });
  await set("one-one");
  await fleet.publish(watching());
  await fleet.untilCurrent();
  assert.equal(fleet.read("h", "restarts"), undefined, "a new secret has not rotated");
  assert.deepEqual(await set("one-one"), { path: "db/password", changed: false, affected: 1 });

  await fleet.envoy("h").stop();
  await set("two-two");
  fleet.envoy("h").start();
  await fleet.untilCurrent();
  assert.deepEqual([fleet.read("h", "password"), fleet.read("h", "restarts")], [
    "two-two",
    "restarted\n",
  ]);
  assert.equal((await fleet.runs("h"))[0].drift, "none");
  assert.deepEqual(await fleet.api.secretRotated({ path: "db/password" }), {
    path: "db/password",
    affected: 1,
  });
  await fleet.untilFile("h", "restarts", "restarted\n".repeat(2));
  await exits(secrets(["delete", "db/password"]), 1, /in use/);

  await fleet.publish(watching("later"));
  await exits(secrets(["lock", "--passphrase-stdin"], "open sesame\n"), 0, /^Locked.$/m);
  await fleet.server.killAndRestart();
  await assert.rejects(fleet.publish(watching("refused")), { status: 503, message: /locked/ });
  await exits(secrets(["get", "db/password"]), 1, /locked.*muster secrets unlock/s);
  await fleet.untilFile("h", "banner", "later");
  // What it has run still counts, or a restart would stall a rollout and blind its window.
  await fleet.untilCurrent();
  await fleet.api.rollbackConfig({ version: "2" });
  assert.equal((await fleet.api.configStatus()).envoys.current, 0);
  await fleet.envoy("h").killAndRestart();
  fleet.scratch.write({ "hosts/h/password": "tampered" });
  await fleet.untilFile("h", "password", "two-two");
  assert.equal(fleet.read("h", "banner"), "later");
  await exits(fleet.server.cli(["config", "status"]), 0, /Secrets +the secrets are locked/);

  await exits(secrets(["unlock", "--passphrase-stdin"], "wrong guess"), 1, /not the passphrase/);
  await exits(secrets(["rotate", "--passphrase-stdin"], "open sesame\r\nnew phrase\r\n"), 0);
  await fleet.untilFile("h", "banner", "");
  await exits(secrets(["get", "db/password"]), 0, /^two-two\n$/);
  assert.equal(fleet.read("h", "restarts"), "restarted\n".repeat(2));
  await exits(secrets(["reset"]), 2, /--yes/);
  await exits(secrets(["reset", "--yes"]), 0, /empty, under a key file/);
  assert.match((await fleet.api.configStatus()).secrets_problem, /no secret "db\/password"/);

  assert.deepEqual(await fleet.api.secretAccessed({ path: "a" }), { recorded: true });
  assert.deepEqual(await fleet.api.secretsEvent({ type: "secrets_unlocked" }), { recorded: true });
  await assert.rejects(fleet.api.secretsEvent({ type: "user.create" }), {
    status: 400,
    message: /"type"/,
  });
  assert.deepEqual((await auditTypes(fleet.server)).filter((type) => type.startsWith("secret")), [
    ...["secret.set", "secret.set", "secret.rotated", "secret.rotated"],
    ...["secrets_passphrase_rotated", "secrets_locked", "secrets_unlock_failed"],
    ...["secrets_passphrase_rotated", "secret_accessed", "secrets_passphrase_reset"],
    ...["secret_accessed", "secrets_unlocked"],
  ]);
});

Deno.test("server.yaml takes secrets that were set with no server running, and no tree may name them", async () => {
  await using fleet = await startFleet();
  const { server } = fleet;
  const secrets = (args, stdin) => server.cli(["secrets", ...args], { stdin });
  await server.stop();
  server.configure({
    database: { dsn: "secret:dsn" },
    checkin: { interval: "secret:server/pace" },
  });
  await exits(
    server.cli(["server"]),
    1,
    /server.yaml:\d+:\d+: there is no secret "dsn".*\n.*"server\/pace"/,
  );
  await exits(secrets(["set", "dsn"], "muster.db\r\n"), 0, /Stored dsn/);
  await exits(secrets(["set", "server/pace"], "hunter2"), 0);
  await exits(server.cli(["server"]), 1, /"checkin.interval" must be a duration.*not "\*{8}"/);
  await exits(secrets(["set", "a b"], "x"), 1, /must be a path such as/);
  await exits(secrets(["set", "empty"], "\n"), 1, /must not be empty/);
  await exits(secrets(["set", "huge"], "x".repeat(200_000)), 1, /at most 128 KiB/);
  await exits(secrets(["rotate", "--passphrase-stdin"], "open sesame"), 0, /new passphrase/);
  await exits(secrets(["set", "server/pace", "--passphrase-stdin"], "open sesame\n2s\n"), 0);
  await exits(server.cli(["server"]), 1, /uses secrets, and they are locked/);

  const launch = { cwd: server.folder, stdin: "open sesame\n" };
  server.process = new Process(
    [...fleet.executables.muster, "server", "--passphrase-stdin"],
    launch,
  );
  await until("the server is up", () => server.process.stderr.includes("muster is serving"));
  await exits(secrets(["list"]), 0, /dsn +yes\nserver\/pace +yes/);
  assert.equal((await auditTypes(server)).filter((type) => type === "secret.set").length, 3);
  await assert.rejects(
    fleet.publish(treeOf([{ name: "a", type: "file", path: "/a", content: "secret:dsn" }])),
    { status: 400, message: /app.yaml:1:\d+: server.yaml uses "dsn"/ },
  );
});

Deno.test("the watcher follows Vault, and its outage leaves envoys as they are", {
  ignore: lacksVault,
}, async () => {
  using scratch = new Scratch();
  await using vault = await startVault(scratch);
  await vault.put("db/password", { password: "from-vault" });
  const settings = { secrets: vault.settings, watcher: { enabled: true, poll_interval: "200ms" } };
  await using fleet = await startFleet({ envoys: ["h"], settings, tree: watching() });
  assert.equal(fleet.read("h", "password"), "from-vault");
  await vault.put("db/password", { password: "rotated-there" });
  await fleet.untilFile("h", "restarts", "restarted\n");
  assert.equal(fleet.read("h", "password"), "rotated-there");
  await assert.rejects(fleet.api.lockSecrets(), { status: 409, message: /Vault/ });

  await vault[Symbol.asyncDispose]();
  await assert.rejects(fleet.publish(watching("x")), { status: 503, message: /Vault at/ });
  await fleet.server.killAndRestart();
  assert.match((await fleet.api.configStatus()).secrets_problem, /Vault at .* cannot be used/);
  await exits((await fleet.enroll("new")).cli(["once"]), 1, /no policy yet/);
  fleet.scratch.write({ "hosts/h/password": "tampered" });
  await fleet.untilFile("h", "password", "rotated-there");

  await using again = await startVault(scratch, { port: vault.port });
  await again.put("db/password", { value: "after-the-outage" });
  await fleet.untilFile("h", "password", "after-the-outage");
});

Deno.test("a Vault entry is one secret by any of its names, and a denied one holds up no other", {
  ignore: lacksVault,
}, async () => {
  using scratch = new Scratch();
  await using vault = await startVault(scratch);
  await vault.put("db", { password: "first" });
  await vault.put("admin", { value: "denied later" });
  const crate = (path) =>
    `resources: [{ name: f, type: file, path: "$HOST/f", content: "secret:${path}" }]`;
  const tree = {
    "hosts/all.yaml":
      "envoys: [{ match: other, configcrates: [a] }, { match: '*', configcrates: [b] }]",
    "configcrates/a.yaml": crate("admin"),
    "configcrates/b.yaml": crate("db#password"),
  };
  const settings = { secrets: vault.settings };
  await using fleet = await startFleet({ envoys: ["h"], settings, tree });
  await vault.put("db", { password: "second" });
  assert.equal((await fleet.api.secretRotated({ path: "db" })).affected, 1);
  await fleet.untilFile("h", "f", "second");
  assert.equal((await fleet.api.setSecret({ path: "db", value: "third" })).affected, 1);
  await fleet.untilFile("h", "f", "third");
  for (const path of ["db", "admin#value"]) {
    await assert.rejects(fleet.api.deleteSecret({ path }), { status: 409 });
  }

  await vault.limitTo("db");
  await fleet.server.killAndRestart();
  assert.match((await fleet.api.configStatus()).secrets_problem, /403 for secret\/data\/admin/);
  await exits((await fleet.enroll("new")).cli(["once"]), 0);
  assert.equal(fleet.read("new", "f"), "third");
});
