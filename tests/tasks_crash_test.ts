import { DatabaseSync } from "node:sqlite";
import * as fc from "fast-check";
import { sleep } from "../src/lib/timers.ts";
import { assert, exits, Process, startFleet, until } from "./support/mod.ts";
import {
  isAlive,
  mark,
  onHost,
  openGate,
  runTask,
  statuses,
  trailOf,
  untilStatuses,
  waitAt,
} from "./support/tasks.ts";

const HOSTS = ["a", "b", "c"];

Deno.test("a rolling task runs at most once, whoever is killed and when", async (t) => {
  await using fleet = await startFleet({ envoys: HOSTS });
  const { api, server } = fleet;
  const [a, b, c] = HOSTS.map((host) => fleet.envoy(host));
  const runsOf = (word) =>
    HOSTS.map((host) => trailOf(fleet, host).filter((own) => own === word).length);
  const untilRuns = (word, expected) =>
    until(`${word} has run ${expected}`, () => runsOf(word).join() === expected);
  const gated = (word) => `${mark(fleet, word)}; ${waitAt(fleet, word)}; echo ${word}`;
  const roll = async (command, more) => {
    await Promise.all(HOSTS.map((host) => fleet.untilConnected(host)));
    return (await api.dispatchTask({ target: "*", batchSize: "1", timeout: 300, command, ...more }))
      .id;
  };
  const ALL_COMPLETE = "a:complete b:complete c:complete";

  await t.step("with an order on its way, and a later host down", async () => {
    a.process.signal("SIGSTOP");
    b.process.signal("SIGSTOP");
    const id = await roll(mark(fleet, "sent"));
    await untilStatuses(fleet, id, "a:dispatched b:pending c:pending");
    await a.killAndRestart(); // The order dies unread.
    await untilStatuses(fleet, id, "a:complete b:dispatched c:pending");
    await c.stop("SIGKILL");
    await server.killAndRestart();
    b.process.signal("SIGCONT"); // It reads the old order, and is sent it again.
    await untilStatuses(fleet, id, "a:complete b:complete c:pending");
    c.start();
    assert.equal(statuses(await fleet.untilTaskEnds(id)), ALL_COMPLETE);
    assert.deepEqual(runsOf("sent"), [1, 1, 1]);
  });

  await t.step("under a command, and with its result undelivered", async () => {
    const id = await roll(gated("busy"));
    await untilRuns("busy", "1,0,0");
    await server.killAndRestart();
    await fleet.untilConnected("a");
    await server.stop("SIGKILL");
    openGate(fleet, "busy");
    await until("the result is on disk", async () => (await a.status()).unsent_results > 0);
    await a.killAndRestart();
    await server.start();
    const ended = await fleet.untilTaskEnds(id);
    assert.deepEqual([statuses(ended), ended.targets[0].stdout], [ALL_COMPLETE, "busy\n"]);
    assert.deepEqual(runsOf("busy"), [1, 1, 1]);
  });

  await t.step("an interrupted command is lost, and still ends at its timeout", async () => {
    const command = `${mark(fleet, "cut")}; echo $$ > ${onHost(fleet, "pid")}; ` +
      `kill -9 $PPID; ${waitAt(fleet, "never")}`;
    const id = await roll(command, { maxFailures: "1", timeout: 4 });
    await a.process.finished;
    a.start();
    const ended = await fleet.untilTaskEnds(id);
    assert.deepEqual([ended.task.status, statuses(ended)], [
      "aborted",
      "a:lost b:skipped c:skipped",
    ]);
    await until("the orphan is ended", () => !isAlive(fleet.read("a", "pid")));
    assert.deepEqual(runsOf("cut"), [1, 0, 0]);
  });

  await t.step("under a health check", async () => {
    const healthCheck = `${mark(fleet, "check")}; ${waitAt(fleet, '"$MUSTER_HOSTNAME"-well')}`;
    const id = await roll(mark(fleet, "checked"), { healthCheck });
    await untilRuns("check", "1,0,0");
    await server.killAndRestart();
    openGate(fleet, "a-well");
    await untilRuns("check", "1,1,0");
    await b.killAndRestart();
    const ended = await fleet.untilTaskEnds(id);
    assert.equal(statuses(ended), "a:complete b:complete c:skipped");
    assert.equal(ended.task.reason, "the health check failed on b");
    assert.deepEqual([runsOf("check"), runsOf("checked")], [[1, 1, 0], [1, 1, 0]]);
    openGate(fleet, "b-well");
  });

  await t.step("a cancel reaches an envoy that was away", async () => {
    const id = await roll(`echo $$ > ${onHost(fleet, "pid")}; ${gated("away")}`);
    await untilRuns("away", "1,0,0");
    a.process.signal("SIGSTOP");
    await server.killAndRestart();
    await api.cancelTask({ id });
    a.process.signal("SIGCONT");
    await until("the command is ended", () => !isAlive(fleet.read("a", "pid")));
    assert.equal(statuses(await api.getTask({ id })), "a:cancelled b:cancelled c:cancelled");
  });

  await t.step(
    "asked to stop, both finish cleanly, and Ctrl-C in a pipe cancels nothing",
    async () => {
      const id = await roll(gated("polite"));
      const follow = () =>
        new Process([...fleet.executables.muster, "task", "show", id, "--follow"], {
          cwd: server.folder,
        });
      await using cli = follow();
      await untilRuns("polite", "1,0,0");
      const stopped = a.stop();
      await exits(server.stop(), 0, /stopped/);
      await until("the CLI waits for the server", () => cli.stderr.includes("Lost the server"));
      await exits(cli.stop("SIGINT"), 1, /It goes on/);
      openGate(fleet, "polite");
      await exits(stopped, 0);
      await server.start();
      a.start();
      await exits(follow().finished, 0, /3 complete/);
      assert.deepEqual(runsOf("polite"), [1, 1, 1]);
    },
  );

  await t.step("at moments that nobody chose", async () => {
    const kills = fc.tuple(fc.nat(60), fc.constantFrom(...HOSTS), fc.nat(60));
    const rounds = await Array.fromAsync(await fc.sample(kills, { seed: 7, numRuns: 3 }));
    for (
      const [round, [first, host, second]] of rounds.entries()
    ) {
      const id = await roll(mark(fleet, `r${round}`));
      await Promise.all([
        sleep(first).then(() => server.killAndRestart()),
        sleep(second).then(() => fleet.envoy(host).killAndRestart()),
      ]);
      const { targets } = await fleet.untilTaskEnds(id);
      runsOf(`r${round}`).forEach((runs, at) => {
        const { hostname, status } = targets[at];
        const excused = hostname === host && status === "lost" && runs <= 1;
        assert.ok(
          excused || (status === "complete" && runs === 1),
          `${hostname}: ${status}, ${runs}`,
        );
      });
    }
  });
});

Deno.test("an order expires, and a host that shows as offline is not waited for", async () => {
  await using fleet = await startFleet({ envoys: ["frozen"] });
  await fleet.enroll("absent");
  fleet.envoy("frozen").process.signal("SIGSTOP");
  const unanswered = await runTask(fleet, { target: "frozen", command: mark(fleet), timeout: 1 });
  assert.equal(statuses(unanswered), "frozen:lost");
  fleet.envoy("frozen").process.signal("SIGCONT");
  await untilStatuses(fleet, unanswered.task.id, "frozen:offline");
  assert.deepEqual(trailOf(fleet, "frozen"), []);

  await fleet.server.stop();
  const db = new DatabaseSync(fleet.server.path("muster.db"));
  db.exec("UPDATE envoys SET last_seen = 1 WHERE hostname = 'absent'");
  db.close();
  await fleet.server.start();
  const atOnce = await runTask(fleet, { target: "absent", command: "true", timeout: 3600 });
  assert.equal(statuses(atOnce), "absent:offline");
});
