import * as fs from "node:fs";
import { text } from "node:stream/consumers";
import { residentKib } from "../../scripts/bench/usage.ts";
import { addOsUser, makeSshKey, PLAIN_SSH, startSshd } from "../../scripts/fleet/sshd.ts";
import { openSession } from "../../src/client/remote_session.ts";
import { sha256, sha256OfFile } from "../../src/lib/digest.ts";
import {
  assert,
  auditOf,
  exits,
  freePort,
  Process,
  run,
  signedIn,
  startFleet,
  treeOf,
  until,
} from "../support/mod.ts";
import { ended, settled } from "../support/scrier.ts";
import { read, sh } from "./scratch_system.ts";

Deno.test("SSH through an envoy", async ({ step }) => {
  const [port, squatted, home] = [freePort(), freePort(), await addOsUser("deploy")];
  const scrier = {
    enabled: true,
    allowed_ports: [port, squatted],
    recording_enabled: true,
    recordings_dir: "casts",
    max_recording_bytes: "1MiB",
  };
  await using fleet = await startFleet({ envoys: ["web-1"], settings: { scrier } });
  const { server, scratch } = fleet;
  await using _sshd = await startSshd(scratch, port);
  const { api, token } = await signedIn(server, "ann", "admin");
  await api.setOsUser({ username: "ann", os_user: "deploy" });
  await fleet.untilConnected("web-1");
  const connection = { ...server.connection, token };
  const env = {
    MUSTER_URL: server.url,
    MUSTER_TOKEN: token,
    MUSTER_CA: server.path("tls/ca"),
    SSH_AUTH_SOCK: "",
  };
  const muster = fleet.executables.muster;
  const ssh = [...muster, "scrier", "ssh", "web-1", "--port", String(port)];
  const via = (
    more = "",
  ) => [...PLAIN_SSH, `-oProxyCommand=${muster.join(" ")} scrier proxy %h --port ${port} ${more}`];
  const request = { envoy_id: "web-1", protocol: "ssh", port };
  const keys = `${home}/.ssh/authorized_keys`;
  const noKeyIsLent = () => until("the key is gone", () => !read(keys)?.includes("muster-scrier"));
  const key = scratch.path("key");
  const publicKey = await makeSshKey(key);

  await step("a terminal runs as the mapped user, and is recorded under its digest", async () => {
    await exits(run([...ssh, "--", "echo $USER grüßt; exit 7"], { env }), 7, /deploy grüßt/);
    await noKeyIsLent();
    const { recordings: [{ session_id: id, recording }] } = await api.listRecordings();
    const cast = await (await api.downloadRecording({ id })).text();
    const [header, ...events] = cast.trim().split("\n").map((line) => JSON.parse(line));
    assert.equal(header.version, 2);
    assert.match(events.map((event) => event[2]).join(""), /deploy grüßt/);
    assert.equal(sha256(cast), recording.sha256);
    assert.ok(JSON.stringify((await auditOf(fleet, "scrier.end"))[0]).includes(sha256(cast)));
    fs.appendFileSync(server.path(`casts/${id}.cast`), "\n");
    await assert.rejects(api.downloadRecording({ id }), /has been changed/);
  });

  await step("the command line gives a shell the size of its own terminal", async () => {
    const line = `stty cols 101 rows 33; ${ssh.join(" ")} -- stty size`;
    await using terminal = new Process(
      ["sh", "-c", 'sleep 600 | script -qfc "$0" /dev/null', line],
      { env },
    );
    await until("the size is shown", () => terminal.stdout.includes("33 101"));
    await sh(`kill $(cat /proc/${terminal.pid}/task/*/children) || true`);
  });

  await step("piped input ends, with or without a last newline", async () => {
    for (const stdin of ["one\ntwo", "one two\n"]) {
      await exits(run([...ssh, "--", "echo words=$(wc -w)"], { env, stdin }), 0, /words=2/);
    }
  });

  await step("a generated key is gone as soon as it has logged in", async () => {
    const session = await settled(api, await api.openRemoteSession(request));
    assert.equal(session.status, "ready", session.error);
    await noKeyIsLent();
    await api.closeRemoteSession({ id: session.session_id });
  });

  await step("a terminal that cannot be recorded any further ends", async () => {
    const { stream, ended } = await openSession(connection, { ...request, command: "yes" });
    await text(stream);
    assert.match((await ended).reason, /max_recording_bytes/);
  });

  await step("a terminal ends when its sshd dies", async () => {
    await exits(run([...ssh, "--", "kill -9 $PPID"], { env }), 1, /sshd closed the connection/);
  });

  await step("no key is lent for a port that another user listens on", async () => {
    const listen =
      `$| = 1; $s = IO::Socket::INET->new(LocalAddr => "127.0.0.1:${squatted}", Listen => 1) or die; print "up"; sleep`;
    await using other = new Process([
      "setpriv",
      "--reuid=65534",
      "perl",
      "-MIO::Socket::INET",
      "-e",
      listen,
    ], { cwd: "/" });
    await until("it listens", () => other.stdout === "up");
    const session = await settled(api, await api.openRemoteSession({ ...request, port: squatted }));
    assert.match(session.error, /held by uid 65534/);
  });

  await step("a login that cannot be had says why", async () => {
    await addOsUser("barred");
    await sh(`useradd -o -u 0 toor; useradd -m -d /var/sly sly; ln -s /var/lib /var/sly/.ssh`);
    for (
      const [os_user, why] of [
        ["toor", /never logs in as root/],
        ["absent", /no user "absent" on this host/],
        ["barred", /sshd refused the key for barred/],
        ["sly", /a link that an unprivileged user controls/],
      ]
    ) {
      await api.setOsUser({ username: "ann", os_user });
      assert.match((await settled(api, await api.openRemoteSession(request))).error, why);
    }
    await api.setOsUser({ username: "ann", os_user: "deploy" });
    await exits(run(["ssh", ...via(), "deploy@web-1", "true"], { env }), 255, /no stored SSH key/);
  });

  await step("a lent key is good for its own connection alone, and not after a crash", async () => {
    const own = await makeSshKey(scratch.path("own"));
    await fleet.publish(
      treeOf([{ name: "k", type: "authorized_key", user: "deploy", keys: [own], exclusive: true }]),
    );
    await until("the policy's key is there", () => read(keys) === `${own}\n`);
    const session = await settled(
      api,
      await api.openRemoteSession({ ...request, ssh_public_key: publicKey }),
    );
    await api.updateAllEnvoys();
    const direct = ["ssh", ...PLAIN_SSH, "-i", key, "-p", String(port), "deploy@127.0.0.1", "true"];
    await exits(run(direct, { env }), 255, /Permission denied/);
    await fleet.envoy("web-1").stop("SIGKILL");
    assert.match(read(keys), /^from="127[\d.]+",expiry-time="\d{14}Z?" ssh-ed25519 /m);
    assert.match((await ended(api, session)).error, /connection to web-1 was lost/);
    await fleet.publish(treeOf([]));
    fs.rmSync(fleet.envoy("web-1").path("policy.json"));
    fleet.envoy("web-1").start();
    await noKeyIsLent();
    assert.equal(read(keys), `${own}\n`);
    await fleet.untilConnected("web-1");
  });

  await step("with no key, a proxy puts a new one in ssh-agent", async () => {
    await exits(
      run(["ssh-agent", "ssh", ...via(), "deploy@web-1", "id -un"], { env }),
      0,
      /^deploy$/m,
    );
  });

  await step(
    "scp moves 200 MB intact with flat memory, and rsync works, with the stored key",
    async () => {
      await api.updateUser({ id: "ann", ssh_public_key: publicKey });
      const [sent, back] = [scratch.path("sent"), scratch.path("back")];
      await sh(`head -c 200000000 /dev/urandom > ${sent}`);
      const pids = [server.process.pid, fleet.envoy("web-1").process.pid];
      const before = pids.map(residentKib);
      let grownKib = 0;
      const watch = setInterval(() => {
        grownKib = Math.max(grownKib, ...pids.map((pid, at) => residentKib(pid) - before[at]));
      }, 50);
      await exits(run(["scp", ...via(), "-i", key, sent, "deploy@web-1:big"], { env }), 0).finally(
        () => clearInterval(watch),
      );
      assert.equal(await sha256OfFile(`${home}/big`), await sha256OfFile(sent));
      assert.ok(grownKib < 128 * 1024, `a process grew by ${grownKib} KiB`);

      fs.truncateSync(`${home}/big`, 10_000_000);
      const shell = ["ssh", ...via(), "-i", key].map((word) => `'${word}'`).join(" ");
      await exits(run(["rsync", "-e", shell, "deploy@web-1:big", back], { env }), 0);
      assert.equal(await sha256OfFile(back), await sha256OfFile(`${home}/big`));
      await noKeyIsLent();
    },
  );

  await step("with a key of one's own, OpenSSH is the terminal", async () => {
    // OpenSSH finds its known hosts by the user's entry, which is the scratch system's here.
    await sh(`mkdir -p /var/root; sed -i 's|:/root:|:/var/root:|' /etc/passwd`);
    await exits(run([...ssh, "--key", key, "--", "id -un; exit 3"], { env }), 3, /^deploy$/m);
    assert.match(JSON.stringify(await auditOf(fleet, "scrier.start")), /id -un; exit 3/);
    await assert.rejects(
      api.openRemoteSession({ ...request, ssh_public_key: publicKey, command: "id" }),
      { status: 400 },
    );

    const line = `${ssh.join(" ")} --key ${key} -- 'tty; sleep 600'`;
    await using terminal = new Process(
      ["sh", "-c", 'sleep 600 | script -qfc "$0" /dev/null', line],
      { env },
    );
    await until("it has a terminal", () => terminal.stdout.includes("/dev/pts/"));
    await noKeyIsLent();
    assert.equal((await api.listRemoteSessions()).sessions[0].status, "ready");
    await sh(`kill $(cat /proc/${terminal.pid}/task/*/children) || true`);
  });

  await step("a recording survives the server's crash", async () => {
    const { stream, session } = await openSession(connection, {
      ...request,
      command: "echo before; cat",
    });
    let shown = "";
    stream.on("data", (bytes) => shown += bytes);
    await until("it is shown", () => shown.includes("before"));
    await server.killAndRestart();
    assert.match((await ended(api, session)).error, /the server stopped/);
    assert.match(await (await api.downloadRecording({ id: session.session_id })).text(), /before/);
  });

  await step("recordings go with their sessions, after scrier.retention", async () => {
    await server.restartWith({ scrier: { ...scrier, retention: "1s" } });
    await until("none is left", async () => (await api.listRemoteSessions()).total === 0);
    assert.deepEqual(fs.readdirSync(server.path("casts")), []);
  });
});
