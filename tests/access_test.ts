import { api } from "../src/contract/api.ts";
import { ROLES } from "../src/contract/permissions.ts";
import { createClient } from "../src/client/client.ts";
import { assert, auditTypes, exits, motd, request, signedIn, startFleet } from "./support/mod.ts";
import { metalOn } from "./support/sandgorgon.ts";

/** Written out again, so that a slip in the product's own table is caught. */
const HOLDERS = {
  "auth": ROLES,
  "fleet.read": ROLES,
  "fleet.write": ["operator", "admin"],
  "config.publish": ["operator", "admin"],
  "config.rollback": ["operator", "admin"],
  "push.execute": ["operator", "admin"],
  "workflow.execute": ["operator", "admin"],
  "query.execute": ["operator", "admin"],
  "audit.read": ["auditor", "compliance", "admin"],
  "compliance.read": ["compliance", "admin"],
  "compliance.docs.write": ["compliance", "admin"],
  "compliance.docs.purge": ["admin"],
  "backup.manage": ["admin"],
  "admin": ["admin"],
};

const PUBLIC = [
  "GET /api/v1/agent/download/{os}/{arch}",
  "GET /api/v1/agent/latest",
  "GET /api/v1/agent/signing-key",
  "GET /api/v1/fleet/pubkeys",
  "GET /api/v1/spanner/moves/{envoy_id}",
  "GET /api/v1/swarm/curator/blob/{sha256}",
  "GET /api/v1/swarm/curator/resolve",
  "GET /api/v1/swarm/poolq/topic/{topic_id}/head",
  "GET /api/v1/swarm/poolq/topic/{topic_id}/log",
  "GET /api/v1/swarm/poolq/topic/{topic_id}/range",
  "GET /api/v1/swarm/poolq/topics",
  "GET /api/v1/swarm/puddle/names",
  "GET /bootstrap",
  "GET /bootstrap/agent/{os}/{arch}",
  "GET /bootstrap/ca.pem",
  "GET /healthz",
  "POST /api/v1/auth/login",
];

Deno.test("every route gives 401 without credentials and 403 without its permission", async () => {
  await using fleet = await startFleet({ settings: metalOn() });
  const tokens = {};
  for (const role of ROLES.toReversed()) {
    tokens[role] = (await signedIn(fleet.server, role, role)).token;
  }
  const routes = Object.values(api);
  const { paths } = await fleet.api.openApi();
  const open = [];

  for (const { method, path, access } of routes) {
    const name = `${method} ${path}`;
    assert.ok(paths[path]?.[method.toLowerCase()], `${name} is mounted`);
    if (access === "public") {
      open.push(name);
      continue;
    }
    // The body is never valid, so that a caller who gets in changes little.
    const send = (token) =>
      request(fleet.server, method, path.replace(/\{\w+\}/g, "x"), {
        token,
        body: method === "GET" ? undefined : "{",
      });
    for (const token of [undefined, "svct_wrong"]) {
      const { status, body } = await send(token);
      assert.equal(status, 401, name);
      assert.equal(typeof body.message, "string");
    }
    const requirement = access.or ?? access;
    if (typeof requirement !== "string") continue;
    for (const role of ROLES) {
      const { status } = await send(tokens[role]);
      if (HOLDERS[requirement].includes(role)) {
        assert.ok(![401, 403, 500].includes(status), `${name} as ${role}: ${status}`);
      } else assert.equal(status, 403, `${name} as ${role}`);
    }
  }
  assert.deepEqual(open.sort(), PUBLIC);
});

Deno.test("the API", async ({ step }) => {
  await using fleet = await startFleet();

  await step("the first user is an admin, and only one caller can be first", async () => {
    const attempts = await Promise.all(
      ["ann", "bob", "cy"].map((username) =>
        request(fleet.server, "POST", "/api/v1/users", {
          token: undefined,
          body: { username, password: "correct horse", role: "viewer" },
        })
      ),
    );
    assert.deepEqual(attempts.map(({ status }) => status).sort(), [201, 401, 401]);
    const { users: [first, ...others] } = await fleet.api.listUsers();
    assert.deepEqual([first.role, others], ["admin", []]);
    await assert.rejects(fleet.api.deleteUser({ id: first.id }), { status: 409 });
    await assert.rejects(fleet.api.updateUser({ id: first.id, role: "viewer" }), { status: 409 });
  });

  await step("every error has one shape, and names its cause", async () => {
    const tags = "/api/v1/envoys/x/tags";
    for (
      const [method, path, body, status, message] of [
        ["GET", "/nowhere", undefined, 404, /no route GET \/nowhere/],
        ["PUT", tags, "{nope", 400, /not valid JSON/],
        ["PUT", tags, "", 400, /"tags" is required/],
        ["PUT", tags, { tags: "a" }, 400, /"tags" must be a list/],
        ["PUT", tags, { tags: ["a b"] }, 400, /"tags\[0\]" must be/],
        ["PUT", tags, { tags: [], tgas: [] }, 400, /unknown key "tgas".*Did you mean "tags"/],
        ["PUT", tags, { tags: [] }, 404, /no envoy "x"/],
        ["PUT", tags, "[".repeat(65) + "]".repeat(65), 400, /nested at most 64/],
        ["PUT", tags, " ".repeat(1024 * 1024 + 1), 413, /at most 1 MiB/],
        [
          "PUT",
          "/api/v1/envoys/x/maintenance",
          { until: "soon" },
          400,
          /"until" must be an RFC 3339/,
        ],
        ["GET", "/api/v1/envoys?limit=many", undefined, 400, /"limit" must be a number/],
        ["GET", "/api/v1/audit?since=yesterday", undefined, 400, /"since" must be a duration/],
        ["POST", "/api/v1/config/publish", "not a tar", 400, /not a whole tar archive/],
        ["POST", "/api/v1/config/publish", "", 400, /not a whole tar archive/],
      ]
    ) {
      const response = await request(fleet.server, method, path, { body });
      assert.equal(response.status, status, `${method} ${path}`);
      assert.match(response.body.message, message);
    }
  });

  await step(
    "a token follows its owner's role, expires, and is stored only as a hash",
    async () => {
      const { server } = fleet;
      await signedIn(server, "root-user", "admin");
      await exits(
        server.cli(["users", "create", "dee", "--role", "operator", "--password-stdin"], {
          stdin: "correct horse\n",
        }),
        0,
      );
      const token = (await exits(server.cli(["tokens", "create", "ci", "--user", "dee"]), 0)).stdout
        .trim();
      assert.match(token, /^svct_\w+$/);
      const dee = createClient({ ...server.connection, token });

      await dee.updateAllEnvoys();
      await fleet.api.updateUser({ id: "dee", role: "viewer" });
      await assert.rejects(dee.updateAllEnvoys(), { status: 403 });
      await assert.rejects(
        fleet.api.updateUser({ id: "dee", role: "admin" }),
        /not a person's account/,
      );
      await assert.rejects(dee.createApiToken({ name: "x", user: "root-user" }), { status: 403 });
      await assert.rejects(fleet.api.createApiToken({ name: "x", user: "nobody" }), {
        status: 400,
      });
      await assert.rejects(fleet.api.createApiToken({ name: "x" }), { status: 400 });
      const brief = await dee.createApiToken({ name: "brief", expires_in: "1ms" });
      await assert.rejects(
        createClient({ ...server.connection, token: brief.token }).whoAmI(),
        /expired/,
      );

      const env = { MUSTER_URL: server.url, MUSTER_TOKEN: token, MUSTER_CA: server.path("tls/ca") };
      await exits(
        server.cli(["users", "whoami"], { cwd: fleet.scratch.root, env }),
        0,
        /dee \(viewer\)/,
      );
      const stored = server.read("muster.db") + server.read("muster.db-wal");
      assert.ok(
        stored.includes("$argon2id$") && !stored.includes(token) &&
          !stored.includes("correct horse"),
      );

      const { tokens } = await dee.listApiTokens();
      assert.deepEqual(tokens.map(({ name }) => name), ["ci", "brief"]);
      await dee.revokeApiToken({ id: tokens[0].id });
      await assert.rejects(dee.whoAmI(), { status: 401 });
      assert.ok((await auditTypes(server)).includes("user.role_change"));
    },
  );

  await step("a refusal reaches a caller who is in the middle of a large upload", async () => {
    const { token } = await signedIn(fleet.server, "onlooker", "viewer");
    const tree = fleet.writeTree({ ...motd("a"), "files/big": new Uint8Array(40_000_000) });
    await exits(
      fleet.server.cli(["config", "publish", tree], { env: { MUSTER_TOKEN: token } }),
      1,
      /needs the permission config.publish/,
    );
  });
});
