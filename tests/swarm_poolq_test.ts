import { readdirSync } from "node:fs";
import { topic as topicSchema } from "../src/contract/swarm_poolq.ts";
import { assert, auditTypes, exits, request, startFleet, until } from "./support/mod.ts";
import { PASSPHRASE, person, SWARM_ON, untilListening } from "./support/swarm.ts";

Deno.test("puddles and poolq", async (t) => {
  const swarm = { ...SWARM_ON.swarm, poolq: { enabled: true, max_msg_bytes: 100 } };
  await using fleet = await startFleet({ envoys: ["a", "b"], settings: { swarm } });
  const { server, api } = fleet;
  await untilListening(fleet, 2);
  const [ada, adaOnB, bob] = [person(fleet, "a"), person(fleet, "b"), person(fleet, "b", "bob")];
  const untilPuddle = (wanted) =>
    until("the fleet shows it", async () => (await api.puddleFleet()).puddles.find(wanted));
  const bodies = async (who, args) =>
    (await who.json(`poolq ${args}`)).messages.map(({ body }) => body);
  const carry = async () => {
    const code = await ada.says("puddle pair");
    await exits(adaOnB.withPassphrase(`puddle join --from a --code=${code}`), 0);
    return code;
  };
  let topic_id;

  await t.step("a puddle is kept under its passphrase, and signs only while unlocked", async () => {
    await exits(ada.withPassphrase("puddle init", "short"), 1, /8 characters/);
    await exits(ada.withPassphrase("puddle init --for 1ms"), 0, /^ed25519:[0-9a-f]{64}\n/);
    assert.doesNotMatch(
      Deno.readTextFileSync(`${ada.home}/.muster/puddle/puddle.json`),
      /PRIVATE|horse/,
    );
    await exits(ada.run("poolq post builds --body x"), 1, /your puddle is locked/);
    await exits(
      ada.withPassphrase("puddle unlock", "wrong horse"),
      1,
      /not the puddle's passphrase/,
    );
    await exits(ada.withPassphrase("puddle unlock"), 0);
    await ada.says("puddle name ada");
    const { health, session_unlocked } = await untilPuddle(({ owner }) => owner === "ada");
    assert.deepEqual([health.band, session_unlocked], ["healthy", true]);
  });

  await t.step("a topic's name may begin with a dot", async () => {
    const topic = { topic_id: "0".repeat(64), name: ".x", founder: "0".repeat(64), chain: [] };
    assert.deepEqual(topicSchema.parse(topic), topic);
    await exits(ada.run("poolq offset .x"), 0, /^0$/m);
  });

  await t.step(
    "eight processes at once give a sequence with no gap, which another envoy reads in order",
    async () => {
      const posts = await Promise.all(
        [..."12345678"].map((body) => ada.json(`poolq post builds --body ${body}`)),
      );
      assert.deepEqual(posts.map(({ seq }) => seq).sort(), [1, 2, 3, 4, 5, 6, 7, 8]);
      [{ topic_id }] = posts;
      const inOrder = posts.map(({ seq }, at) => [seq, `${at + 1}`]).sort().map(([, body]) => body);
      assert.deepEqual(await bodies(bob, "read ada/builds --limit 5"), inOrder.slice(0, 5));
      assert.deepEqual(await bodies(bob, `tail ${topic_id} --limit 2`), inOrder.slice(6));
      assert.equal(await bob.says(`poolq subscribe ${topic_id}`), "5");
      assert.equal((await bob.json("poolq status")).subscriptions[0].unread, 3);
      assert.deepEqual(await bodies(bob, `read ${topic_id}`), inOrder.slice(5));
      assert.equal(await bob.says(`poolq seek ${topic_id} 8`), "7");
      assert.equal(await bob.says(`poolq offset ${topic_id}`), "7");
      await exits(
        server.cli(["swarm", "poolq", "read", topic_id, "--from", "2", "--to", "3"]),
        0,
        /^2 .*\n3 .*\n$/,
      );
      await exits(
        ada.run("poolq post builds --stdin", "é".repeat(51)),
        1,
        /102 bytes.*at most 100 B/,
      );
      await exits(ada.run("poolq post a/b --body x"), 1, /1 to 64 letters/);
    },
  );

  await t.step(
    "a code carries the puddle once, and posts from both envoys share one sequence",
    async () => {
      const code = await carry();
      await exits(
        bob.withPassphrase(`puddle join --from a --code=${code}`),
        1,
        /no offer under that code/,
      );
      await untilPuddle(({ envoy_count }) => envoy_count === 2);
      const posts = await Promise.all(
        [ada, adaOnB, ada, adaOnB].map((who) => who.json("poolq post builds --body x")),
      );
      assert.deepEqual(posts.map(({ seq }) => seq).sort((a, b) => a - b), [9, 10, 11, 12]);
    },
  );

  await t.step("a rekey keeps the name and the topic, and retires the old key", async () => {
    await exits(ada.withPassphrase("puddle rekey"), 0);
    const { health, owner } = await untilPuddle(({ rekey_pending }) => rekey_pending);
    assert.deepEqual([owner, health], ["ada", {
      band: "warning",
      reasons: ["a retired key is still on b"],
    }]);
    assert.equal(
      (await api.doctor()).checks.find(({ scope }) => scope === "puddle").status,
      "warn",
    );
    assert.equal(await ada.says("poolq post builds --body renewed"), `${topic_id} 13`);
    await exits(adaOnB.run("poolq post builds --body stale"), 1, /retired/);
    await carry();
    await untilPuddle((own) => own.retired_count === 1 && !own.rekey_pending);
  });

  await t.step("a block stops the server's relay, and not the envoys", async () => {
    await exits(server.cli(["swarm", "poolq", "block", topic_id, "--reason", "spam"]), 0);
    await api.blockTopic({ topic_id: "0".repeat(64) });
    const { topics: [{ blocked }], blocked: unseen } = await api.listTopics();
    assert.deepEqual([blocked, unseen], [true, ["0".repeat(64)]]);
    for (const read of [api.topicRange, api.topicLog]) {
      await assert.rejects(read({ topic_id }), { status: 404 });
    }
    await ada.says("poolq post builds --body direct");
    assert.deepEqual(await bodies(bob, `tail ${topic_id} --limit 1`), ["direct"]);
    await api.unblockTopic({ topic_id });
    const log = await request(server, "GET", `/api/v1/swarm/poolq/topic/${topic_id}/log`, {
      token: undefined,
    });
    assert.equal(log.body.messages.length, 14);
    assert.ok((await auditTypes(server)).includes("swarm.poolq.block"));
  });

  await t.step(
    "posting and reading go on while the server is down, and it catches up",
    async () => {
      await server.stop();
      await ada.says("poolq post builds --body alone");
      assert.deepEqual(await bodies(bob, "tail ada/builds --limit 1"), ["alone"]);
      await exits(
        adaOnB.run("poolq post builds --body x"),
        1,
        /posted on another envoy, and the server is away/,
      );
      server.configure({ swarm: { ...swarm, public_reads: false } });
      await server.start();
      await until(
        "it has caught up",
        async () => (await api.topicHead({ topic_id })).head_seq === 15,
      );
      for (const path of ["poolq/topics", "puddle/names", `curator/blob/${topic_id}`]) {
        assert.equal(
          (await request(server, "GET", `/api/v1/swarm/${path}`, { token: undefined })).status,
          401,
        );
      }
    },
  );

  await t.step("a contested name is shown, and stands for nobody", async () => {
    await untilListening(fleet, 2);
    await exits(bob.withPassphrase("puddle init", PASSPHRASE), 0);
    await exits(bob.run("puddle name ada"), 1, /has claimed "ada"/);
    await bob.says("puddle name ada --force");
    assert.equal(
      (await untilPuddle(({ owner_contested }) => owner_contested)).health.band,
      "degraded",
    );
    await exits(ada.run("poolq tail ada/builds"), 1, /2 puddles claim the name/);
    await exits(server.cli(["swarm", "puddle", "names"]), 0, /ada .*contested\nada .*contested/);
  });

  await t.step("messages age out everywhere, and the numbers go on", async () => {
    await server.restartWith({ swarm: { ...swarm, poolq: { enabled: true, retention: "1s" } } });
    await until(
      "the server has none",
      async () => (await api.topicHead({ topic_id })).message_count === 0,
    );
    const files = () => readdirSync(fleet.envoy("a").path(`swarm/topics/${topic_id}`));
    await until("the envoy has none", () => files().join() === "head.json");
    assert.equal(await ada.says("poolq post builds --body later"), `${topic_id} 16`);
    await ada.says("puddle lock");
    assert.equal((await ada.json("puddle status")).session_unlocked, false);
  });
});
