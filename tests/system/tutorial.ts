/** Types the tutorial's commands, on a server and three hosts that have their own names and disks. */
import { appendFileSync } from "node:fs";
import { dirname } from "node:path";
import { addOsUser, startSshd } from "../../scripts/fleet/sshd.ts";
import { ROOT } from "../../scripts/paths.ts";
import { assert, BUILT_MUSTER, exits, Process, run, Scratch, until } from "../support/mod.ts";
import { sh } from "./scratch_system.ts";

const BLOCKS = Deno.readTextFileSync(`${ROOT}/docs/tutorial.md`).matchAll(
  /^```(\w+)\n(.*?)^```$/gms,
);
const OWN_FOLDERS = "/var/www /var/lib/muster-envoy /usr/local/bin";

async function startHost(name) {
  const prepare = `hostname ${name}; for own in ${OWN_FOLDERS}; do mount -t tmpfs host $own; done`;
  const host = new Process(["unshare", "-mu", "sh", "-ec", `${prepare}; echo up; exec sleep 1d`]);
  await until(`${name} is up`, () => host.stdout);
  return host;
}

Deno.test("the tutorial works as it is written", async () => {
  await using stack = new AsyncDisposableStack();
  const scratch = stack.use(new Scratch());
  await addOsUser("deploy");
  await sh(`hostname muster; mkdir -p ${OWN_FOLDERS}`);
  appendFileSync("/etc/hosts", "127.0.0.1 muster\n");
  stack.use(await startSshd(scratch, 22));
  const hosts = {};
  for (const name of ["web-1", "web-2", "web-3"]) hosts[name] = stack.use(await startHost(name));
  const env = { HOME: scratch.root, PATH: `${dirname(BUILT_MUSTER)}:${Deno.env.get("PATH")}` };
  const on = (name, script) =>
    exits(
      run(["nsenter", "-m", "-u", "-t", String(hosts[name].pid), "bash", "-ec", script], { env }),
      0,
    );
  let [cwd, server, shown] = [scratch.root, undefined, ""];
  // A person takes longer between two commands than the fleet does.
  const untilSettled = (count) =>
    until("the hosts have reported", async () => {
      const { stdout } = await run([BUILT_MUSTER, "envoys", "list", "--json"], { cwd });
      const { envoys } = JSON.parse(stdout);
      return envoys.filter((own) => own.connected && own.status === "converged").length === count;
    });

  for (const [, kind, text] of BLOCKS) {
    const host = /^# On (\S+)/.exec(text)?.[1];
    if (kind === "text") {
      for (const line of text.trim().split("\n")) {
        assert.match(shown, new RegExp(line.split(/ +/).map(RegExp.escape).join(" +")));
      }
    } else if (text === "muster server\n") {
      const restarted = await server?.stop("SIGINT");
      server = stack.use(new Process([BUILT_MUSTER, "server"], { cwd }));
      await until("it serves", () => server.stderr.includes("muster is serving"));
      if (restarted) await untilSettled(3);
    } else if (host) {
      // The second's wait is for a machine that is not as busy as this one.
      const patient =
        "sleep() { while grep -qs defaced /var/www/site/*; do command sleep 0.1; done; }";
      shown = (await on(host, `${patient}\n${text}`)).stdout;
      await until("the repair is reported", async () => {
        return (await run([BUILT_MUSTER, "envoys", "runs", host], { cwd })).stdout.includes(
          "drift",
        );
      });
    } else {
      const script = `set -o pipefail; exec 2>&1\n${text}pwd >~/.cwd`;
      shown = (await exits(run(["bash", "-ec", script], { cwd, env }), 0)).stdout;
      cwd = scratch.read(".cwd").trim();
      const line = /^curl .*/m.exec(shown)?.[0];
      if (line) await Promise.all(Object.keys(hosts).map((name) => on(name, line)));
      if (line) await untilSettled(3);
    }
    if (Deno.env.has("MUSTER_DEBUG") && kind === "sh" && !text.includes("server\n")) {
      console.log(`${text}---\n${shown}`);
    }
  }
  assert.ok(cwd.endsWith("/restored") && shown.includes("Welcome from web-3"));
});
