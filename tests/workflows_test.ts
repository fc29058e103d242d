import { assert, auditOf, exits, Process, startFleet, until } from "./support/mod.ts";
import { mark, openGate, statuses, trailOf, waitAt } from "./support/tasks.ts";

function treeOf(workflows, tasks = {}) {
  const files = (folder, definitions) =>
    Object.entries(definitions).map((
      [name, own],
    ) => [`${folder}/${name}.yaml`, JSON.stringify(own)]);
  return Object.fromEntries([...files("workflows", workflows), ...files("tasks", tasks)]);
}

function untilWorkflow({ api }, id, wanted = (run) => run.finishedAt) {
  return until("the workflow gets that far", async () => {
    const run = await api.getWorkflow({ id });
    return wanted(run) && run;
  });
}

/** `check:complete deploy:failed` */
function path({ steps }) {
  return steps.map(({ name, status }) => `${name}:${status}`).join(" ");
}

Deno.test("workflows run on a fleet", async (t) => {
  await using fleet = await startFleet({ envoys: ["lb-1", "web-1", "web-2"] });
  const { api, server } = fleet;
  const run = async (workflow, { tasks, ...request } = {}) => {
    await fleet.publish(treeOf({ flow: workflow }, tasks));
    return await untilWorkflow(fleet, (await api.runWorkflow({ name: "flow", ...request })).id);
  };
  const outputs = (step) => step.targets.map(({ stdout }) => stdout);
  const not = (hostname) => `[ $MUSTER_HOSTNAME != ${hostname} ]`;

  await t.step("steps branch, and take earlier output as single words", async () => {
    const ended = await run({
      target: "web-*",
      params: { release: null },
      steps: [
        { name: "ключ 1", target: "lb-1", command: "echo '$(echo x);' {{ params.release }}" },
        {
          name: "probe",
          command: `echo "I am $MUSTER_HOSTNAME"; ${not("web-2")}`,
          on_failure: "mend",
        },
        { name: "never", command: "false" },
        { name: "mend", when: "steps.probe.exit_code != 0", command: "echo mending" },
        {
          name: "skip",
          when: "steps.probe.failed == 0 or steps.never.status != 'pending'",
          command: "false",
        },
        {
          name: "use",
          task: "show",
          params: { words: ["{{ steps.probe.stdout }}", "{{ steps['ключ 1'].stdout }}"] },
        },
        { name: "named", target: "lb-1", command: `echo {{ steps.probe.hosts["web-2"].stdout }}` },
        { name: "vague", target: "lb-1", command: "echo {{ steps.probe.stdout }}" },
      ],
    }, {
      tasks: { show: { command: "printf '[%s]' {{ params.words }}", params: { words: null } } },
      params: { release: "{{ hostname }}" },
      operator: "ann",
    });
    assert.equal(
      path(ended),
      "ключ 1:complete probe:failed mend:complete skip:skipped use:complete named:complete vague:failed",
    );
    assert.equal(statuses(ended.steps[2]), "web-2:complete");
    assert.deepEqual(
      outputs(ended.steps[4]),
      [1, 2].map((n) => `[I am web-${n}][$(echo x); {{ hostname }}]`),
    );
    assert.deepEqual(outputs(ended.steps[5]), ["I am web-2\n"]);
    assert.match(ended.reason, /step vague failed: .*hosts of step probe differ in their stdout/);
    assert.partialDeepStrictEqual((await api.listWorkflows()).workflows, [
      { workflowName: "flow", status: "failed", currentStep: 8, totalSteps: 8, operator: "ann" },
    ]);
    assert.equal((await auditOf(fleet, "workflow.dispatch"))[0].summary, "flow on web-*");
    await assert.rejects(api.runWorkflow({ name: "flow" }), {
      status: 400,
      message: /"params.release" is required/,
    });
    await assert.rejects(api.runWorkflow({ name: "flwo" }), {
      status: 400,
      message: /"name".*"flow"/,
    });
  });

  await t.step(
    "each batch does every step, and failures that were handled still count",
    async () => {
      const rolling = {
        target: "web-*",
        batch_size: 1,
        steps: [
          { name: "drain", target: "lb-1", command: "echo {{ batch }}" },
          { name: "check", command: not("web-1"), on_failure: "end" },
          { name: "deploy", command: "true" },
        ],
      };
      const tolerant = await run(rolling);
      assert.equal(
        path(tolerant),
        "drain:complete check:failed drain:complete check:complete deploy:complete",
      );
      assert.deepEqual([tolerant.status, tolerant.failures, ...outputs(tolerant.steps[2])], [
        "complete",
        1,
        "web-2\n",
      ]);
      await exits(
        server.cli(["workflow", "run", "flow"]),
        1,
        /== deploy {2}\(batch 2 of 2\)\nweb-2: complete/,
      );
      await exits(
        server.cli(["workflow", "run", "flow", "--target", "web-2"]),
        0,
        /: complete {2}\(run /,
      );
      const strict = await run({ ...rolling, max_failures: 1 });
      assert.deepEqual([strict.status, path(strict)], ["failed", "drain:complete check:failed"]);

      const steps = [{ name: "check", command: not("web-1") }, rolling.steps[2]];
      assert.equal(path(await run({ ...rolling, steps })), "check:failed");
      const allowed = await run({ ...rolling, steps, max_failures: 2 });
      assert.deepEqual([allowed.status, path(allowed)], [
        "failed",
        "check:failed check:complete deploy:complete",
      ]);
    },
  );

  await t.step("a loop is bounded", async () => {
    const steps = [{ name: "retry", command: "false", on_failure: "retry" }];
    const ended = await run({ target: "lb-1", max_loops: 3, steps });
    assert.deepEqual([ended.status, ended.steps.length], ["failed", 3]);
    assert.match(ended.reason, /max_loops/);
  });

  // Behind `false &&`, nothing would run even if the guardrail were broken.
  await t.step("the guardrail judges a step as written, and again as filled in", async () => {
    const flow = (command) => ({
      target: "lb-1",
      params: { verb: "reboot" },
      steps: [{ name: "a", command }],
    });
    await assert.rejects(run(flow("false && reboot")), { status: 400, message: /blocked/ });
    assert.match((await run(flow("false && systemctl {{ params.verb }}"))).reason, /blocked/);
    assert.equal((await auditOf(fleet, "task.blocked")).length, 2);
  });

  await t.step("an abort, or a cancel of its step, ends it without on_failure", async () => {
    const steps = [{ name: "wait", command: waitAt(fleet, "never"), on_failure: "next" }, {
      name: "next",
      command: "true",
    }];
    await fleet.publish(treeOf({ flow: { target: "web-*", steps } }));
    for (const stop of [(id) => api.abortWorkflow({ id }), () => api.cancelRunningTasks()]) {
      const { id } = await api.runWorkflow({ name: "flow" });
      await untilWorkflow(fleet, id, ({ steps }) => steps[0]?.counts.dispatched === 2);
      await stop(id);
      const ended = await untilWorkflow(fleet, id);
      assert.deepEqual([ended.status, path(ended)], ["aborted", "wait:cancelled"]);
      await assert.rejects(api.abortWorkflow({ id }), { status: 409 });
    }
  });

  await t.step(
    "a restart of the server repeats no step, and the CLI stays with the run",
    async () => {
      const steps = ["a", "b"].map((name) => ({
        name,
        command: `${mark(fleet, name)}; ${waitAt(fleet, name)}`,
      }));
      await fleet.publish(treeOf({ flow: { target: "web-*", batch_size: 1, steps } }));
      await using cli = new Process([...fleet.executables.muster, "workflow", "run", "flow"], {
        cwd: server.folder,
      });
      await until("the CLI follows it", () => cli.stdout.includes("== a"));
      await fleet.publish(treeOf({}));
      for (const name of ["a", "b"]) {
        await until(`step ${name} runs`, () => trailOf(fleet, "web-1").includes(name));
        await server.stop("SIGKILL");
        openGate(fleet, name);
        await server.start();
      }
      const { stdout } = await exits(cli.finished, 0);
      assert.equal(stdout.match(/^web-\d: complete$/gm).length, 4);
      assert.deepEqual(["web-1", "web-2"].map((host) => trailOf(fleet, host).join()), [
        "a,b",
        "a,b",
      ]);
    },
  );

  await t.step("schedules start tasks and workflows, and record what they skip", async () => {
    const schedule = { cron: "* * * * * *", timezone: "Asia/Kathmandu" };
    await fleet.publish(treeOf(
      { quick: { target: "lb-1", schedule, steps: { name: "a", command: "true" } } },
      { slow: { target: "lb-1", schedule, command: `${mark(fleet)}; ${waitAt(fleet, "never")}` } },
    ));
    const fired = (name, outcome) =>
      until(
        `${name} is ${outcome}`,
        async () =>
          (await api.listFirings({ name })).firings.find((own) => own.outcome === outcome),
      );
    await untilWorkflow(fleet, (await fired("quick", "started")).runId);
    assert.equal((await fired("slow", "overlapped")).runId, (await fired("slow", "started")).runId);
    await exits(server.cli(["schedules"]), 0, /slow +task +\* \* \* \* \* \* +Asia\/Kathmandu/);
    assert.deepEqual(trailOf(fleet, "lb-1"), ["ran"]);
    await fleet.publish(treeOf({}));
    await until(
      "the schedules are gone",
      async () => (await api.listSchedules()).schedules.length === 0,
    );
    await api.cancelRunningTasks();
  });

  await t.step(
    "a query collects afresh, waits only for the silent, and recalls the absent",
    async () => {
      await Promise.all(["web-1", "web-2"].map((host) => fleet.untilConnected(host)));
      const ports = async () =>
        JSON.stringify(
          (await api.liveQuery({ target: "web-1", traitPath: "listening_ports", timeout: 200 }))
            .responded[0].value,
        );
      await ports();
      using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
      assert.match(await ports(), new RegExp(`\\b${listener.addr.port}\\b`));
      await exits(server.cli(["query", "web-*", "os.nothing"]), 0, /web-2 +\(not found\)/);

      await fleet.envoy("web-2").stop();
      await fleet.untilConnected("web-2", false);
      fleet.envoy("lb-1").process.signal("SIGSTOP");
      const answer = await api.liveQuery({
        target: "*,!web-1",
        traitPath: "kernel.name",
        timeout: 1,
      });
      assert.partialDeepStrictEqual(answer, {
        timedOut: [{ hostname: "lb-1" }],
        offline: [{ hostname: "web-2", value: "Linux", found: true }],
        counts: { responded: 0, timedOut: 1, offline: 1 },
      });
      assert.ok(Date.parse(answer.offline[0].collectedAt));
      await assert.rejects(api.liveQuery({ target: "*", traitPath: "" }), {
        status: 400,
        message: /"traitPath"/,
      });
    },
  );
});
