import { DatabaseSync } from "node:sqlite";
import { text } from "node:stream/consumers";
import { exchange } from "../src/client/transport.ts";
import {
  assert,
  auditOf,
  exits,
  Process,
  request,
  startFleet,
  treeOf,
  until,
} from "./support/mod.ts";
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

const MIB = 1024 * 1024;

const DEFINITIONS = {
  "tasks/say.yaml": `
    command: printf '[%s]' {{ params.word }} {{ params.version }} {{ hostname }}{% if params.loud %} loud{% endif %}
    target: web-*
    params: { word: hello, version: 1.10, loud: no }
    timeout: 5m`,
  "tasks/needy.yaml": "{ command: 'echo {{ params.unit }}', params: { unit: } }",
  "tasks/raw.yaml": "command: !raw echo '{{ .Names }}'",
};

Deno.test("tasks run on a fleet", async (t) => {
  await using fleet = await startFleet({ envoys: ["db-1", "web-1", "web-2"], tree: DEFINITIONS });
  const { api, server } = fleet;
  const failOn = (hostname) => `[ $MUSTER_HOSTNAME != ${hostname} ]`;

  await t.step("a command runs as typed where the target says, and is audited", async () => {
    await api.setTags({ id: "web-2", tags: ["canary"] });
    await api.setMaintenance({ id: "web-1", until: "2099-01-01T00:00:00Z" });
    const command = `cat; echo '{{ hostname }}' $PWD $(nice); echo oops >&2; ${failOn("db-1")}`;
    const body = {
      command,
      target: "kernel.name=Linux,!tag:canary",
      nice: 19,
      operator: "ann",
    };
    const sent = await request(server, "POST", "/api/v1/task", { body });
    assert.deepEqual([sent.status, sent.body.status, sent.body.totalTargets], [201, "running", 2]);
    const ended = await fleet.untilTaskEnds(sent.body.id);
    assert.equal(statuses(ended), "db-1:failed web-1:complete");
    const { exitCode, stdout, stderr, truncated } = ended.targets[0];
    assert.deepEqual([exitCode, stdout, stderr, truncated], [
      1,
      "{{ hostname }} / 19\n",
      "oops\n",
      false,
    ]);
    assert.partialDeepStrictEqual((await api.listTasks()).tasks, [
      { status: "complete", operator: "ann", timeoutSecs: 60, counts: { complete: 1, failed: 1 } },
    ]);
    assert.partialDeepStrictEqual(await auditOf(fleet, "task.dispatch"), [
      { type: "task_run", payload: { command, forced: false, operator: "ann" } },
    ]);
  });

  await t.step(
    "bad input names its field, and neither it nor a dry run starts anything",
    async () => {
      const before = await api.listTasks();
      const good = { command: mark(fleet), target: "*" };
      const named = { taskName: "say", command: undefined };
      for (
        const [change, message] of [
          [{ nice: 20 }, /"nice" must be at most 19/],
          [{ timeout: 0 }, /"timeout"/],
          [{ batchSize: "0" }, /"batchSize"/],
          [{ batchSize: "abc" }, /"batchSize"/],
          [{ maxFailures: "101%" }, /"maxFailures"/],
          [{ healthCheck: "true" }, /"healthCheck".*needs a "batchSize"/],
          [{ target: "web-9" }, /"target" matches no envoy/],
          [{ target: undefined }, /"target" is required/],
          [{ command: undefined }, /"command" or "taskName"/],
          [{ command: "a\0b" }, /"command" must not contain/],
          [{ command: "é".repeat(60_000) }, /"command" may have at most 100000 bytes/],
          [{ params: { a: "b" } }, /"params" are for a "taskName"/],
          [{ ...named, taskName: "sya" }, /"taskName".*Did you mean "say"/],
          [{ ...named, params: { wrod: "x" } }, /"params.wrod".*Did you mean "word"/],
          [{ ...named, params: { word: { "!": "raw" } } }, /"params.word" must be text/],
          [{ ...named, taskName: "needy" }, /"params.unit" is required/],
        ]
      ) await assert.rejects(api.dispatchTask({ ...good, ...change }), { status: 400, message });
      const dry = await api.dispatchTask({ ...good, dryRun: true, batchSize: "67%" });
      assert.deepEqual(dry.targets.map(({ batch }) => batch), [1, 1, 2]);
      assert.deepEqual(await api.listTasks(), before);
      await assert.rejects(api.getTask({ id: "nope" }), { status: 404 });
    },
  );

  await t.step("a parameter is one word, and never a template or a secret", async () => {
    const usual = await runTask(fleet, { taskName: "say" });
    assert.deepEqual(usual.targets.map(({ stdout }) => stdout), [
      "[hello][1.10][web-1]",
      "[hello][1.10][web-2]",
    ]);
    assert.equal(usual.task.timeoutSecs, 300);
    for (
      const word of ["'; echo x; '", "$(echo x) `echo y` *\n", "{{ hostname }}", "secret:db", ""]
    ) {
      const params = { word, loud: "false" };
      const { targets } = await runTask(fleet, { taskName: "say", target: "db-1", params });
      assert.equal(targets[0].stdout, `[${word}][1.10][db-1]`);
    }
    const raw = await runTask(fleet, { taskName: "raw", target: "db-1" });
    assert.equal(raw.targets[0].stdout, "{{ .Names }}\n");
  });

  // Behind `false &&`, nothing would run even if both guardrails were broken.
  await t.step("force passes the server's guardrail, and not the envoy's", async () => {
    const reboot = { target: "web-1", command: "false && reboot" };
    const { status, body } = await request(server, "POST", "/api/v1/task", { body: reboot });
    assert.deepEqual([status, body.blocked, body.pattern], [400, true, "reboot"]);
    assert.equal((await auditOf(fleet, "task.blocked"))[0].payload.reason, body.reason);
    await assert.rejects(
      api.dispatchTask({ ...reboot, command: "true", batchSize: "1", healthCheck: reboot.command }),
      /blocked/,
    );
    assert.equal(statuses(await runTask(fleet, { ...reboot, force: true })), "web-1:failed");
    assert.equal((await auditOf(fleet, "task.dispatch"))[0].payload.forced, true);
    const command = `${mark(fleet)}; false && mkfs.none /dev/sdzzz`;
    const { targets } = await runTask(fleet, { ...reboot, command, force: true });
    assert.deepEqual([targets[0].status, trailOf(fleet, "web-1")], ["blocked", []]);
  });

  await t.step(
    "a rolling run stops at its failure limit, or at a failed health check",
    async () => {
      const rolling = { target: "*", batchSize: "1", command: failOn("db-1") };
      const tolerant = await runTask(fleet, { ...rolling, maxFailures: "50%" });
      assert.equal(statuses(tolerant), "db-1:failed web-1:complete web-2:complete");
      const strict = await runTask(fleet, { ...rolling, maxFailures: "1" });
      assert.equal(statuses(strict), "db-1:failed web-1:skipped web-2:skipped");
      assert.equal(strict.task.status, "aborted");

      const healthCheck = `${mark(fleet, "checked")}; echo unwell; ${failOn("web-1")}`;
      const flags = ["--batch-size", "1", "--health-check", healthCheck];
      await exits(
        server.cli(["task", "run", "*", ...flags, "--", mark(fleet)]),
        1,
        /Batch 2 of 3.*Health check\nweb-1: failed \(exit 1\)\n {2}unwell.*2 complete, 1 skipped/s,
      );
      assert.deepEqual(["db-1", "web-1", "web-2"].map((host) => trailOf(fleet, host).join()), [
        "ran,checked",
        "ran,checked",
        "",
      ]);

      const [{ id }] = (await api.listTasks({ limit: 1 })).tasks;
      await exits(server.cli(["task", "rerun", id.slice(0, 8), "--failed"]), 0, /^web-2: complete/);
      assert.deepEqual(["db-1", "web-2"].map((host) => trailOf(fleet, host).length), [2, 1]);
    },
  );

  await t.step("a timeout and a cancel each end the whole process group", async () => {
    const stubborn = (name) =>
      `trap '' TERM; sleep 300 & a=$!; timeout 300 sleep 300 & b=$!; setsid sleep 300 & ` +
      `echo begun; echo $a $b $! > ${onHost(fleet, name)}; wait`;
    const alive = (pids) => pids.split(" ").filter(isAlive).length;
    const late = await api.dispatchTask({ target: "db-1", command: stubborn("late"), timeout: 2 });
    const { id } = await api.dispatchTask({
      target: "web-*",
      command: stubborn("pid"),
      batchSize: "1",
    });
    const children = await until("the children start", () => fleet.read("web-1", "pid"));
    assert.equal(alive(children), 3);
    await exits(server.cli(["task", "cancel", id]), 0, /Cancelled/);
    assert.equal(statuses(await api.getTask({ id })), "web-1:cancelled web-2:cancelled");
    await until(
      "what it printed arrives",
      async () => (await api.getTask({ id })).targets[0].stdout,
    );
    assert.equal(statuses(await fleet.untilTaskEnds(late.id)), "db-1:timeout");
    await until(
      "no child is left",
      () => alive(children) + alive(fleet.read("db-1", "late")) === 0,
    );
    assert.equal(fleet.read("web-2", "pid"), undefined);

    assert.equal((await api.cancelTask({ id: late.id })).alreadyEnded, true);
    for (const target of ["db-1", "web-*"]) {
      await api.dispatchTask({ target, command: waitAt(fleet, "never") });
    }
    assert.deepEqual(await api.cancelRunningTasks(), { status: "cancelled", count: 2 });
  });

  await t.step("hosts are shown as they finish, with identical output once", async () => {
    const command = `${failOn("web-2")} || ${waitAt(fleet, "slow")}; printf '\\033[2Jsame\\n'`;
    await using cli = new Process(
      [...fleet.executables.muster, "task", "run", "*", "--", command],
      { cwd: server.folder },
    );
    await until(
      "the quick hosts are shown",
      () => /db-1/.test(cli.stdout) && /web-1/.test(cli.stdout),
    );
    openGate(fleet, "slow");
    const { stdout } = await exits(
      cli.finished,
      0,
      /web-2: complete \(same output as \S+-1\)\n\n3 hosts in .*: 3 complete/,
    );
    assert.equal(stdout.split("\\x1b[2Jsame").length, 2);
    await exits(
      server.cli(["task", "run", "db-1", "--", "printf", "%s|", "a b", "$HOME"]),
      0,
      /a b\|\$HOME\|/,
    );
    await exits(server.cli(["task", "run", "db-1"]), 2);
    await exits(server.cli(["task", "run", "db-1", "web-1", "--", "true"]), 2, /one target/);

    const [{ id }] = (await api.listTasks({ limit: 1 })).tasks;
    const stream = await exchange(server.connection, {
      method: "GET",
      path: `/api/v1/task/${id}/events`,
    });
    assert.equal(stream.headers["content-type"], "text/event-stream");
    const events = (await text(stream)).trim().split("\n\n").map((own) => JSON.parse(own.slice(6)));
    assert.deepEqual(events.map(({ type }) => type), ["run", "target", "end"]);
  });

  await t.step("a secret is masked, also in pieces and where the cut falls", async () => {
    const value = "töp-€€€-hunter2-€€€-end";
    await exits(server.cli(["secrets", "set", "db"], { stdin: value }), 0);
    const file = { name: "key", type: "file", path: "$HOST/key", content: "secret:db" };
    await fleet.publish(treeOf([file], DEFINITIONS));
    await fleet.untilFile("db-1", "key", value);
    const key = onHost(fleet, "key");
    const command = `head -c 9 ${key}; sleep 0.2; tail -c +10 ${key}; yes … | head -n 200; ` +
      `head -c ${MIB / 2 - 800 - 36 - 25} /dev/zero; cat ${key}; head -c ${MIB} /dev/zero; ` +
      `cat ${key}; head -c ${MIB / 2 - 27} /dev/zero`;
    const { targets: [{ stdout }] } = await runTask(fleet, { target: "db-1", command });
    assert.equal(stdout.replace(/[\0\n…]/g, ""), "****************[... 1 MiB cut ...]********");
    const named = await runTask(fleet, {
      taskName: "needy",
      target: "db-1",
      params: { unit: "secret:db" },
    });
    assert.equal(named.targets[0].stdout, "secret:db\n");
  });

  await t.step("a task leaves no file open on the envoy", async () => {
    const open = () => [...Deno.readDirSync(`/proc/${fleet.envoy("db-1").process.pid}/fd`)].length;
    const before = open();
    for (let run = 0; run < 10; run++) await runTask(fleet, { target: "db-1", command: "true" });
    await until("they are closed", () => open() < before + 5);
  });

  await t.step("a gibibyte of output is cut, and leaves memory flat", async () => {
    const peaks = () =>
      [server, fleet.envoy("db-1")].map(({ process }) =>
        Number(/VmHWM:\s*(\d+)/.exec(Deno.readTextFileSync(`/proc/${process.pid}/status`))[1]) /
        1024
      );
    const before = peaks();
    const command = `echo head; head -c ${1024 * MIB} /dev/zero; echo tail; ` +
      `head -c ${2 * MIB} /dev/zero | tr '\\0' '\\377' >&2`;
    const { targets: [own] } = await runTask(fleet, { target: "db-1", command, timeout: 300 });
    assert.deepEqual([own.status, own.truncated], ["complete", true]);
    assert.equal(own.stdout.replaceAll("\0", ""), "head\n\n[... 1023 MiB cut ...]\ntail\n");
    assert.equal(own.stderr.replaceAll("\ufffd", ""), "\n[... output cut ...]\n");
    peaks().forEach((peak, at) => assert.ok(peak - before[at] < 64, `${before[at]} → ${peak} MiB`));
  });

  await t.step("a host that is away is waited for until the timeout", async () => {
    await fleet.envoy("web-2").stop();
    await fleet.untilConnected("web-2", false);
    const brief = await runTask(fleet, {
      target: "web-2",
      command: mark(fleet, "brief"),
      timeout: 1,
    });
    assert.equal(statuses(brief), "web-2:offline");
    const { id } = await api.dispatchTask({ target: "web-*", command: "true" });
    await untilStatuses(fleet, id, "web-1:complete web-2:pending");
    fleet.envoy("web-2").start();
    await untilStatuses(fleet, id, "web-1:complete web-2:complete");
    assert.ok(!trailOf(fleet, "web-2").includes("brief"));
  });
});

Deno.test("a server can insist on definitions, take them from folders, and forget old runs", async () => {
  await using fleet = await startFleet({
    envoys: ["web-1"],
    tree: DEFINITIONS,
    settings: {
      task: { require_definition: true },
      paths: { tasks: "own/tasks", workflows: "own/flows" },
      database: { retention: "3s" },
    },
  });
  const { api } = fleet;
  for (
    const request of [{ command: "true" }, { taskName: "say", batchSize: "1", healthCheck: "true" }]
  ) {
    await assert.rejects(api.dispatchTask({ target: "*", ...request }), {
      status: 400,
      message: /task.require_definition/,
    });
  }
  const write = (files) => fleet.scratch.write(files, "server/own");
  write({
    "tasks/say.yml": "\ufeffcomand: echo own\r\n",
    "flows/both.yaml": "{ target: '*', steps: [{ name: a, task: raw }] }",
  });
  await assert.rejects(api.dispatchTask({ taskName: "say" }), /say.yml:1:1: unknown key "comand"/);
  write({ "tasks/say.yml": "\ufeffcommand: echo own\r\ntarget: web-1\r\n" });
  await exits(fleet.server.cli(["task", "run", "--name", "say"]), 0, / {2}own\n/);
  await exits(fleet.server.cli(["task", "definitions"]), 0, /needy +task +unit .*both +workflow/s);

  await exits(fleet.server.cli(["workflow", "run", "both"]), 0, /\{\{ .Names \}\}/);
  await until("the runs are pruned", () => {
    using db = new DatabaseSync(fleet.server.path("muster.db"), { readOnly: true });
    const tables =
      "task_runs task_targets task_outputs task_counts workflow_runs workflow_plans workflow_steps";
    return tables.split(" ").every((table) => !db.prepare(`SELECT 1 FROM ${table}`).get());
  });
  assert.equal((await auditOf(fleet, "task.dispatch")).length, 1);
});
