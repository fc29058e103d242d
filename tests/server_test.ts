import { X509Certificate } from "node:crypto";
import { globSync } from "node:fs";
import { ROOT } from "../scripts/paths.ts";
import {
  assert,
  defaultExecutables,
  exits,
  freePort,
  motd,
  Process,
  run,
  Scratch,
  startFleet,
  until,
} from "./support/mod.ts";

const { muster } = defaultExecutables();

function contents(folder) {
  const files = globSync("**", { cwd: folder }).filter((name) =>
    Deno.statSync(`${folder}/${name}`).isFile
  );
  return Object.fromEntries(
    files.map((name) => [name, Deno.readTextFileSync(`${folder}/${name}`)]),
  );
}

Deno.test("init makes a server's folder, and run again overwrites nothing", async () => {
  using scratch = new Scratch();
  const init = (...args) => run([...muster, "init", "new place", ...args], { cwd: scratch.root });
  const root = scratch.path("new place");
  await exits(init("--hostname", "no good"), 1, /"server.hostname" must be a DNS name/);
  assert.deepEqual(contents(scratch.root), {});

  await exits(
    init("--hostname", "muster.example.org"),
    0,
    /muster server\n.*muster enroll-token create/,
  );
  for (const secret of ["tls/ca.key", "tls/key", "keys/policy.key", "local-admin.token"]) {
    assert.equal(Deno.statSync(`${root}/${secret}`).mode & 0o777, 0o600, secret);
  }
  assert.ok(
    new X509Certificate(scratch.read("new place/tls/cert")).checkHost("muster.example.org"),
  );
  const { stderr } = await exits(
    run([...muster, "config", "validate"], { cwd: root }),
    0,
    /is valid/,
  );
  assert.equal(stderr, "");

  Deno.removeSync(`${root}/stacks/templates/hello.txt`);
  const before = contents(root);
  await exits(init("--hostname", "other"), 0, /Nothing was changed/);
  assert.deepEqual(contents(root), before);
});

Deno.test("a server that must not start", async ({ step }) => {
  await using fleet = await startFleet();
  const { server } = fleet;

  await step(
    "bad settings, a port in use and a second server are refused, and change nothing",
    async () => {
      await exits(
        server.cli(["server"]),
        1,
        new RegExp(`another server, process ${server.process.pid}`),
      );

      const other = fleet.scratch.path("other");
      const start = () =>
        run([...muster, "server"], { env: { VIGO_CONFIG_FILE: `${other}/server.yaml` } });
      await exits(start(), 1, /no file .*other\/server.yaml/);
      await exits(run([...muster, "init", other, "--hostname", "127.0.0.1"]), 0);
      const settings = (api, grpc) =>
        `server: { api_listen: "127.0.0.1:${api}", grpc_listen: "127.0.0.1:${grpc}" }\ndatabase: { dsn: muster.db }`;
      for (
        const [text, message] of [
          [settings(server.apiPort, freePort()), /server.api_listen\): the port is already in use/],
          [
            settings(freePort(), server.grpcPort),
            /server.grpc_listen\): the port is already in use/,
          ],
          [
            "database:\n  dsn: a.db\ncheckin:\n  intervall: 1s",
            /server.yaml:4:3: unknown key "checkin.intervall".*"interval"/,
          ],
        ]
      ) {
        fleet.scratch.write({ "other/server.yaml": text });
        await exits(start(), 1, message);
      }
      assert.deepEqual(globSync("*.db", { cwd: other }), []);
      assert.deepEqual(await fleet.api.health(), { status: "ok", bolt_id: "" });
    },
  );

  await step("a database that has gone missing is not replaced by an empty one", async () => {
    await fleet.publish(motd("a"));
    await server.stop();
    Deno.renameSync(server.path("muster.db"), server.path("away.db"));
    await exits(server.cli(["server"]), 1, /database .*muster.db \(database.dsn\) is missing/);
    Deno.renameSync(server.path("away.db"), server.path("muster.db"));
    await server.start();
    const { valid, entry_count } = await fleet.api.verifyAudit();
    assert.deepEqual([valid, entry_count], [true, 2]);
  });
});

Deno.test("a shutdown saves check-in times, and logs are JSON", async () => {
  await using fleet = await startFleet({
    envoys: ["a"],
    settings: { tuning: { last_seen_flush: "1h" } },
  });
  await exits(fleet.envoy("a").stop(), 0);
  const { lastSeen } = await fleet.api.getEnvoy({ id: "a" });
  const { stderr } = await exits(fleet.server.stop(), 0);
  assert.equal(stderr.trim().split("\n").map((line) => JSON.parse(line)).at(-1).message, "stopped");
  await exits(
    fleet.server.cli(["envoys", "list"]),
    1,
    /nothing is listening.*\nIs the server running/,
  );
  await fleet.server.start();
  assert.equal((await fleet.api.getEnvoy({ id: "a" })).lastSeen, lastSeen);
});

Deno.test("a new name gets into the certificate, and to the envoys in a new trust bundle", async () => {
  await using fleet = await startFleet({ envoys: ["a"] });
  const certificate = () => new X509Certificate(fleet.server.read("tls/cert"));
  const before = certificate();
  fleet.server.configure({
    server: { hostname: "localhost", tls_sans: ["*.fleet.test", "192.0.2.7"] },
  });
  await fleet.server.killAndRestart();
  assert.match(certificate().subjectAltName, /DNS:\*\.fleet\.test.*IP Address:192\.0\.2\.7/);
  assert.ok(certificate().publicKey.equals(before.publicKey));
  const wanted = `localhost:${fleet.server.grpcPort}`;
  await until(
    "the envoy has the bundle",
    async () => (await fleet.envoy("a").status()).server === wanted,
  );
  await fleet.envoy("a").killAndRestart();
  await fleet.publish(motd("by name"));
  await fleet.untilFile("a", "motd", "by name");
});

Deno.test("wrong usage exits 2", async () => {
  for (
    const args of [
      ["nonsense"],
      ["envoys", "show"],
      ["envoys", "update"],
      ["enroll-token", "create", "--uses", "3"],
      ["enroll-token", "create", "--ttl", "soon"],
      ["envoy", "enroll", "--server", "x"],
    ]
  ) {
    await exits(run([...muster, ...args]), 2, /error: /);
  }
});

Deno.test("with settings for history and the log", async ({ step }) => {
  const settings = { database: { retention: "1s" }, log: { level: "debug", format: "text" } };
  await using fleet = await startFleet({ envoys: ["a"], settings });

  await step("the log follows its level and format", () => {
    assert.match(
      fleet.server.process.stderr,
      /Z DEBUG an envoy connected hostname=a ip=127.0.0.1\n/,
    );
  });

  await step("old runs are pruned, except each envoy's latest", async () => {
    await fleet.publish(motd("new"));
    await fleet.untilCurrent();
    await until("one run is left", async () => (await fleet.runs("a")).length === 1);
    assert.equal((await fleet.runs("a"))[0].resources[0].action, "created");
  });
});

Deno.test("start sets up a folder if there is none, and serves from it", async () => {
  using scratch = new Scratch();
  const [api, grpc] = [freePort(), freePort()].map((port) => `127.0.0.1:${port}`);
  const script = [
    Deno.execPath(),
    "run",
    "-A",
    "--config",
    `${ROOT}/deno.json`,
    `${ROOT}/scripts/start.ts`,
  ];
  const start = new Process([...script, "--api-listen", api, "--grpc-listen", grpc], {
    cwd: scratch.root,
  });
  try {
    await until("it serves", () => start.stderr.includes("muster is serving") || !start.running);
    await exits(run([...muster, "config", "publish"], { cwd: scratch.root }), 0, /version 2/);
  } finally {
    await exits(start.stop(), 0, /stopped/);
  }
});
