import { rmSync } from "node:fs";
import { LocalServer } from "../scripts/fleet/server.ts";
import { api } from "../src/contract/api.ts";
import { Signer } from "../src/lib/signing.ts";
import { readTreeFolder } from "../src/policy/tree/folder.ts";
import { signed } from "../src/server/features/spanner/signatures.ts";
import { assert, auditTypes, exits, lacks, motd, request, treeOf, until } from "./support/mod.ts";
import { boltSettings, formSpanner, shareKey, startBolts, untilInStep } from "./support/spanner.ts";

Deno.test("the shared stacks", { ignore: lacks("git") }, async (t) => {
  await using bolts = await startBolts({ a: {}, b: {} });
  const { a, b } = bolts;
  const stacks = ({ server }, ...args) => server.cli(["spanner", "stacks", ...args]);
  const publish = (fleet, files, ...args) =>
    fleet.server.cli(["config", "publish", a.writeTree(files), "--origin", "desk", ...args]);
  const digests = () =>
    Promise.all([a, b].map(async ({ api }) => (await api.configStatus()).digest));
  await formSpanner(a, b);

  await t.step("begin with the tree being served, byte for byte", async () => {
    const awkward = {
      "files/.gitattributes": "* text eol=crlf export-subst\nhidden export-ignore\n",
      "files/.gitignore": "*\n",
      "files/hidden": "$Format:%H$\nline\r\n",
      'files/"qu\\oted\tnäme\n': new Uint8Array([0, 255, 13, 10]),
      "files/git~1/empty": "",
    };
    await exits(publish(a, { ...motd("one"), ...awkward }), 0, /reaches this bolt alone/);
    await exits(stacks(a, "init"), 1, /no member of an ops-puddle/);
    await shareKey(a, b);
    await exits(
      stacks(a, "init", "--ops-puddle-dir", "elsewhere"),
      1,
      /the server's ops_puddle_dir/,
    );
    await exits(stacks(a, "init"), 0, /members-only/);
    await exits(stacks(a, "init"), 1, /already tracks/);
    await exits(stacks(b, "init"), 1, /the bolt a has the shared stacks/);
    await exits(stacks(b, "join"), 0, /gitback:\/\/[0-9a-f]{64}\/stacks/);
    await exits(stacks(b, "join"), 1, /already tracks/);
    await untilInStep(a, b);
    assert.equal(...await digests());
    assert.equal(readTreeFolder(b.server.path("live")).size, 7);
  });

  await t.step("are given to no bolt that the ops-puddle has not vouched for", async () => {
    const signer = new Signer(b.server.read("keys/bolt.key"));
    const [{ pubkey: to }] = (await a.api.spannerRoster()).roster;
    const proof = signed(signer, "member", { pubkey: signer.publicKey }).signature;
    for (const { path } of [api.stacksEnvelopes, api.stacksBundle]) {
      const [time, nonce] = [Date.now(), "0".repeat(32)];
      const { signature } = signed(signer, "request", { to, path, time, nonce });
      const { status, body } = await request(a.server, "POST", path, {
        token: undefined,
        headers: { "x-muster-bolt": `${signer.publicKey}.${time}.${nonce}.${signature}` },
        body: { proof, landmarks: [], frontier: [] },
      });
      assert.equal(status, 403);
      assert.match(body.message, /b is not in the ops-puddle/);
    }
  });

  await t.step(
    "carry a publish to every bolt before the command ends, and a rollback",
    async () => {
      const [before] = await digests();
      const { version } = await a.api.configVersion();
      await exits(publish(b, motd("two")), 0, /served by 2 of 2 bolts/);
      assert.equal((await a.api.configVersion()).version, version + 1);
      assert.equal(...await digests());
      await b.api.freezeConfig({ freeze_until: "2999-01-01T00:00:00Z" });
      await a.api.rollbackConfig({ version: String(version) });
      await untilInStep(a, b);
      assert.deepEqual(await digests(), [before, before]);
    },
  );

  await t.step("wait at a bolt that is frozen, or lacks a secret", async () => {
    await a.api.setSecret({ path: "app/key", value: "hunter2" });
    await exits(
      publish(a, motd("secret:app/key"), "--force"),
      1,
      /b is stuck: publishes are frozen/,
    );
    await b.api.unfreezeConfig();
    await until(
      "b says why",
      async () =>
        /b is out of step.*no secret "app\/key"/.test((await a.api.spannerStatus()).problems),
    );
    await exits(publish(b, motd("over it")), 1, /this bolt is behind the shared stacks/);
    await b.api.setSecret({ path: "app/key", value: "hunter2" });
    await untilInStep(a, b);
  });

  await t.step("refuse a publish that would undo another bolt's", async () => {
    const ours = a.writeTree(motd("secret:app/key"));
    await exits(b.server.cli(["config", "publish", ours, "--force"]), 0);
    await exits(publish(a, motd("three")), 0);
    await exits(b.server.cli(["config", "publish", ours]), 1, /would undo the publish that bolt:a/);
  });

  await t.step("keep a staged publish from the other bolts until it has passed", async () => {
    (await a.enroll("a-1")).start();
    await a.untilCurrent();
    const { version } = await b.api.configVersion();
    const failing = treeOf([{ name: "no", type: "exec", command: "false", unless: "false" }]);
    await exits(publish(a, failing, "--canary", "1"), 1, /rolled back/);
    await untilInStep(a, b);
    assert.equal((await b.api.configVersion()).version, version);
  });

  await t.step("flag one of two publishes that crossed, and lose neither", async () => {
    await b.server.stop();
    await exits(publish(a, motd("from a"), "--force"), 0, /b is stale/);
    await a.server.stop();
    await b.server.start();
    await exits(publish(b, motd("from b"), "--force"), 0);
    await until("b has shared it", async () => (await b.api.stacksStatus()).head?.bolt_id === "b");
    await a.server.start();
    await untilInStep(a, b);
    const [{ head, conflicts }, other] = [await a.api.stacksStatus(), await b.api.stacksStatus()];
    assert.deepEqual([other.head, other.conflicts], [head, conflicts]);
    const [{ commit, bolt_id, paths }] = conflicts;
    assert.deepEqual([[head.bolt_id, bolt_id].sort(), paths], [["a", "b"], [
      "configcrates/app.yaml",
    ]]);
    assert.equal(...await digests());
    await until(
      "a has audited it",
      async () => (await auditTypes(a.server)).includes("spanner.stacks.conflict"),
    );
    await exits(b.server.cli(["doctor"]), 0, /crossed another/);

    await exits(stacks(a, "resolve", "--yes"), 0);
    await untilInStep(a, b);
    assert.deepEqual((await b.api.stacksStatus()).conflicts, []);
    await exits(stacks(b, "get", commit.slice(0, 12), "crossed"), 0);
    assert.match(b.server.read("crossed/configcrates/app.yaml"), new RegExp(`from ${bolt_id}`));
  });

  await t.step("come back to a bolt that has lost its copy, also while it is locked", async () => {
    await b.api.rotateSecrets({ new_passphrase: "correct horse" });
    await b.server.stop();
    rmSync(b.server.path("spanner-stacks"), { recursive: true });
    await exits(publish(a, motd("four"), "--force"), 0);
    await b.server.start();
    await untilInStep(a, b);
    assert.equal(...await digests());
    await exits(publish(b, motd("five"), "--force"), 1, /b is stuck: the secrets are locked/);
    await b.api.unlockSecrets({ passphrase: "correct horse" });
    await untilInStep(a, b);
    assert.match(a.server.read("live/configcrates/app.yaml"), /five/);
  });

  await t.step("reach a standby that took a bolt's place while the other was away", async () => {
    await using standby = new LocalServer(a.scratch.path("standby"), a.executables.muster);
    await standby.init();
    const [toPrimary, toStandby] = await Promise.all([a.server, standby].map(async (server) => ({
      addr: `127.0.0.1:${server.apiPort}`,
      pubkey: (await exits(server.cli(["peer", "key"]), 0)).stdout.trim(),
    })));
    await b.server.stop();
    a.server.configure(boltSettings("a", { peers: { servers: [toStandby] } }));
    standby.configure(boltSettings("a", { peers: { role: "peer", servers: [toPrimary] } }));
    await a.server.killAndRestart();
    await standby.start();
    // The CA changes under a standby at its first pull.
    await until("it is a copy", async () => (await standby.api.health().catch(() => ({}))).bolt_id);
    await a.server.stop("SIGKILL");
    await standby.api.promotePeer();
    await until(
      "it has missed b",
      async () =>
        (await standby.api.spannerStatus()).bolts.some(({ last_error }) =>
          /listening/.test(last_error)
        ),
    );
    await b.server.start();
    await untilInStep(standby, b);
    await until(
      "b has its address",
      async () =>
        (await b.api.spannerRoster()).roster.some(({ address }) => address === standby.url),
    );
    await exits(publish({ server: standby }, motd("six"), "--force"), 0, /served by 2 of 2 bolts/);
  });
});
