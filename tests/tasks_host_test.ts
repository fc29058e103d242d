/** Tasks that need a host of their own: a private mount and process namespace. */
import { assert, isRoot, lacksNamespaces, Process, startFleet, until } from "./support/mod.ts";
import { runTask, statuses } from "./support/tasks.ts";

const ignore = lacksNamespaces || !isRoot;

/** Starts the envoy in its namespaces, only if every line of `setUp` succeeds there. */
async function startInside(fleet, envoy, setUp) {
  const run = [...fleet.executables.envoy, "run", "--state-dir", envoy.stateDir];
  const unshare = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"];
  envoy.process = new Process([...unshare, "sh", "-ec", `${setUp}\nexec "$@"`, "sh", ...run]);
  await fleet.untilConnected(envoy.hostname);
}

Deno.test(
  "a reboot step succeeds only when the host returns from a new boot",
  { ignore },
  async () => {
    const steps = [
      { name: "reboot", reboot: true, timeout: 120 },
      { name: "after", command: "cat /proc/sys/kernel/random/boot_id" },
      { name: "stuck", reboot: true, timeout: 1 },
    ];
    await using fleet = await startFleet({
      tree: { "workflows/patch.yaml": JSON.stringify({ target: "h", steps }) },
    });
    const envoy = await fleet.enroll("h");
    const folder = fleet.scratch.write({
      "shutdown": `#!/bin/sh\necho "$@" >> ${fleet.scratch.path("asked")}\n`,
      "first": "first\n",
      "second": "second\n",
    }, "stand-ins");
    Deno.chmodSync(`${folder}/shutdown`, 0o755);
    // The stand-in is first on the PATH, and also covers the real programs.
    const boot = (id) =>
      startInside(
        fleet,
        envoy,
        `
      for real in /sbin/shutdown /sbin/reboot /usr/sbin/shutdown /usr/sbin/reboot; do
        if [ -e $real ]; then mount --bind ${folder}/shutdown $real; fi
      done
      mount --bind ${folder}/${id} /proc/sys/kernel/random/boot_id
      export PATH=${folder}:$PATH`,
      );
    const die = async () => {
      await envoy.stop("SIGKILL");
      await fleet.untilConnected("h", false);
    };

    await boot("first");
    const { id } = await fleet.api.runWorkflow({ name: "patch" });
    await until("the reboot is asked for", () => fleet.scratch.read("asked"));
    await die();
    await boot("first");
    await runTask(fleet, { target: "h", command: "true" });
    assert.equal(statuses((await fleet.api.getWorkflow({ id })).steps[0]), "h:dispatched");
    await die();
    await fleet.server.killAndRestart();
    await boot("second");
    await until("the workflow ends", async () => (await fleet.api.getWorkflow({ id })).finishedAt);
    const ended = await fleet.api.getWorkflow({ id });
    assert.deepEqual(ended.steps.map(statuses), ["h:complete", "h:complete", "h:timeout"]);
    assert.deepEqual([ended.status, ended.steps[1].targets[0].stdout], ["failed", "second\n"]);
    assert.equal(fleet.scratch.read("asked"), "-r now\n-r now\n");
  },
);

Deno.test("an envoy with a full disk still runs the task that frees it", { ignore }, async () => {
  await using fleet = await startFleet();
  const envoy = await fleet.enroll("h");
  const [state, copy] = [envoy.stateDir, fleet.scratch.path("copy")];
  await startInside(
    fleet,
    envoy,
    `
    cp -a ${state} ${copy}
    mount -t tmpfs -o size=1m tmpfs ${state}
    cp -a ${copy}/. ${state}`,
  );
  await fleet.untilCurrent();
  const run = async (command) => (await runTask(fleet, { target: "h", command })).targets[0];
  assert.match((await run(`cat /dev/zero > ${state}/filler`)).stderr, /No space left/);
  assert.equal((await run("echo still here")).stdout, "still here\n");
  assert.equal((await run(`rm ${state}/filler`)).status, "complete");
});
