import {
  assert,
  auditTypes,
  exits,
  lacksNamespaces,
  Process,
  startFleet,
  treeOf,
  until,
} from "./support/mod.ts";

const HOSTS = ["a", "b", "c"];

/** The reboot is a command that only leaves a note. `boot` then plays the host coming back. */
function tree(kernel, more = {}) {
  return treeOf([
    { name: "kernel", type: "file", path: "$HOST/kernel", content: kernel, notify: "reboot" },
    { name: "reboot", type: "reboot", command: "echo >>$HOST/down", ...more },
    { name: "health", type: "assert", command: "test ! -e $HOST/broken" },
  ]);
}

/** Starts an envoy anew, in a mount namespace that gives it a boot id of its own. */
async function boot(fleet, hostname) {
  const envoy = fleet.envoy(hostname);
  await envoy.process?.stop("SIGKILL");
  const id = crypto.randomUUID();
  const file = `${fleet.scratch.write({ [id]: id }, "boots")}/${id}`;
  const script = 'mount --bind "$0" /proc/sys/kernel/random/boot_id && exec "$@"';
  const command = [...fleet.executables.envoy, "run", "--state-dir", envoy.stateDir];
  envoy.process = new Process(["unshare", "-r", "--mount", "sh", "-c", script, file, ...command]);
}

async function fleetOf(hosts) {
  const fleet = await startFleet({
    settings: { checkin: { interval: "100ms", converge_interval: "300ms" } },
  });
  for (const name of hosts) await fleet.enroll(name).then(() => boot(fleet, name));
  const queue = async () => (await fleet.api.listReboots()).reboots;
  const untilQueue = (...phases) =>
    until(`the queue is ${phases}`, async () => {
      const all = await queue();
      return all.map(({ phase }) => phase).sort().join() === phases.join() && all;
    });
  const down = () => hosts.filter((name) => fleet.read(name, "down"));
  return Object.assign(fleet, { queue, untilQueue, down });
}

Deno.test("hosts reboot one at a time, across a server restart, and stop at one that breaks", {
  ignore: lacksNamespaces,
}, async () => {
  await using fleet = await fleetOf(HOSTS);
  await fleet.publish(tree("new"));
  await fleet.untilQueue("rebooting", "waiting", "waiting");
  const [first] = await until("one goes down", () => fleet.down().length > 0 && fleet.down());
  await fleet.envoy(first).stop("SIGKILL");

  await fleet.server.killAndRestart();
  fleet.scratch.write({ [`hosts/${first}/broken`]: "" });
  await boot(fleet, first);
  await until(
    "the failure is known",
    async () => (await fleet.queue()).some(({ problem }) => problem),
  );
  await exits(fleet.server.cli(["reboots"]), 0, /returned .*app\/health failed after the reboot/);
  assert.deepEqual(fleet.down(), [first]);

  Deno.removeSync(fleet.hostPath(first, "broken"));
  const queue = await fleet.untilQueue("rebooting", "waiting");
  const second = queue.find(({ phase }) => phase === "rebooting").hostname;
  await until("the second goes down", () => fleet.down().length === 2);
  await exits(fleet.server.cli(["reboots", "release", second]), 0, /Released/);
  const [third] = await fleet.untilQueue("rebooting");
  await until("the third goes down", () => fleet.down().length === 3);
  await fleet.api.revokeEnvoy({ id: third.hostname });
  assert.deepEqual(await fleet.queue(), []);

  assert.deepEqual(HOSTS.map((name) => fleet.read(name, "down")), ["\n", "\n", "\n"]);
  assert.deepEqual(
    (await auditTypes(fleet.server)).filter((type) => type.startsWith("reboot.")),
    ["grant", "end", "grant", "release", "grant", "end"].map((verb) => `reboot.${verb}`),
  );
  await exits(fleet.server.cli(["reboots", "release", first]), 1, /neither rebooting nor waiting/);
});

Deno.test("a reboot that fails is reported, one that is dropped lapses, and none loops", {
  ignore: lacksNamespaces,
}, async () => {
  await using fleet = await fleetOf(["a", "b"]);
  await fleet.publish(tree("1", { command: "echo refused >&2; false" }));
  const holder = (await fleet.untilQueue("rebooting", "waiting")).find((own) => own.granted_at);
  await fleet.untilRun(
    holder.hostname,
    ({ resources }) => /exited with 1: refused/.test(resources[1].error),
  );
  await fleet.publish(treeOf([]));
  await fleet.untilQueue();

  await fleet.publish(tree("2", { at_once: 2 }));
  await until("both go down", () => fleet.down().length === 2);
  await fleet.envoy("a").stop("SIGKILL");
  Deno.removeSync(fleet.hostPath("a", "kernel"));
  await boot(fleet, "a");
  await fleet.untilRun("a", ({ resources }) => /just rebooted/.test(resources[1]?.error));
  assert.equal(fleet.read("a", "down"), "\n");
});
