import { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import JSZip from "jszip";
import { DIST, ROOT } from "../scripts/paths.ts";
import { AGENT_PLATFORMS } from "../src/contract/bootstrap.ts";
import { sha256, sha256Of } from "../src/lib/digest.ts";
import {
  assert,
  BUILT_MUSTER,
  exits,
  lacks,
  lacksNamespaces,
  motd,
  run,
  Scratch,
  startFleet,
  UNSHARE,
} from "./support/mod.ts";

const cannotInstall = !BUILT_MUSTER || lacks("curl");
const cannotIsolate = cannotInstall || lacksNamespaces || lacks("ip");

/**
 * Runs a script with an empty environment, loopback as its only network, and the scratch folder as
 * its /tmp. Whatever it leaves running ends with it.
 */
function isolated(scratch, script) {
  Deno.mkdirSync(scratch.path("alone"));
  Deno.copyFileSync(BUILT_MUSTER, scratch.path("alone/muster"));
  scratch.write({
    "script": `set -eu
      await() { for _ in $(seq 600); do if "$@"; then return; fi; sleep 0.1; done; cat /tmp/*.log; exit 1; }
      cd /tmp/alone
      env -i ./muster init
      env -i ./muster server 2>/tmp/server.log &
      await grep -q serving /tmp/server.log
      line=$(env -i ./muster enroll-token create 2>&1 | grep ^curl)
      ${script}`,
  });
  const prepare =
    'ip link set lo up && mount -t tmpfs none /run && mount --bind "$0" /tmp && exec env -i /bin/sh /tmp/script';
  return run([
    ...UNSHARE,
    "--pid",
    "--fork",
    "--kill-child",
    "--mount-proc",
    "sh",
    "-c",
    prepare,
    scratch.root,
  ]);
}

Deno.test(
  "the executable alone, with no environment or network, serves, enrols a host and converges it",
  { ignore: cannotIsolate },
  async () => {
    using scratch = new Scratch();
    await exits(
      isolated(
        scratch,
        `
      env -i /bin/sh -c "$line --hostname web-1 --prefix '/tmp/my prefix' --state-dir /tmp/state"
      env -i ./muster config publish --yes
      await test -s /tmp/muster-hello.txt
      env -i /bin/sh -c "$line --prefix '/tmp/my prefix' --state-dir=/tmp/state"
      rm /tmp/muster-hello.txt
      await test -s /tmp/muster-hello.txt
      env -i '/tmp/my prefix/bin/muster-envoy' status --state-dir /tmp/state
      env -i ./muster envoys list`,
      ),
      0,
      /Enrolled as web-1.*Already enrolled as web-1.*running as \d+.*web-1 +converged +connected/s,
    );
    assert.match(scratch.read("muster-hello.txt"), /^Hello from Muster to web-1/);
  },
);

Deno.test("where there is systemd, the script installs a unit and starts that", {
  ignore: cannotIsolate,
}, async () => {
  using scratch = new Scratch();
  // A stand-in for systemctl, since systemd cannot be process 1 here.
  scratch.write({
    "bin/systemctl": '#!/bin/sh\necho "$@" >>/tmp/calls\n',
    "etc/systemd/system/.keep": "",
  });
  await exits(
    isolated(
      scratch,
      `
      chmod +x /tmp/bin/systemctl
      mkdir -p /run/systemd/system
      mount --bind /tmp/etc/systemd /etc/systemd
      PATH=/tmp/bin:$PATH /bin/sh -c "$line --hostname a --prefix /tmp/p --state-dir '/tmp/100% \\$tate'"`,
    ),
    0,
    /runs as muster-envoy.service/,
  );
  assert.ok(
    scratch.read("etc/systemd/system/muster-envoy.service").includes(
      'ExecStart="/tmp/p/bin/muster-envoy" run --state-dir "/tmp/100%% $$tate"',
    ),
  );
  assert.equal(
    scratch.read("calls"),
    "daemon-reload\nenable --quiet muster-envoy.service\nrestart muster-envoy.service\n",
  );
});

Deno.test("the line refuses another server, and the script an altered download or a bad token", {
  ignore: cannotInstall,
}, async () => {
  await using fleet = await startFleet({ tree: motd("hi") });
  await using impostor = await startFleet();
  const { command } = await fleet.api.createEnrollToken();
  const where = `--hostname a --prefix ${fleet.scratch.path("prefix")} --state-dir ${
    fleet.scratch.path("state")
  }`;
  const misdirected = await run([
    "sh",
    "-c",
    `${command.replace(fleet.server.url, impostor.server.url)} ${where}`,
  ]);
  assert.match(misdirected.stderr, /public key does not match/);
  assert.equal(misdirected.code, 1);

  const stdin = await (await fleet.api.bootstrapScript()).text();
  const script = (args) => run(["sh", "-s", "--", ...`${args} ${where}`.split(" ")], { stdin });
  await exits(script("--nonsense"), 2, /unknown option --nonsense/);
  await exits(script("--token wrong"), 1, /token is unknown/);
  const platform = /DIGESTS='([^=]+)/.exec(stdin)[1];
  fleet.scratch.write({ [`server/agents/${platform}/muster-envoy`]: "#!/bin/sh\n" });
  await exits(script("--token wrong"), 1, /SHA-256 is \w+, and should be/);
  assert.ok(!existsSync(fleet.scratch.path("prefix/bin/muster-envoy")));
  assert.equal((await fleet.api.listEnvoys()).total, 0);
  assert.equal(await (await fleet.api.bootstrapCa()).text(), fleet.server.read("tls/ca"));
});

/** The platform that an executable's header names. */
function platformOf(bytes) {
  const header = Buffer.from(bytes.subarray(0, 1024));
  if (header.toString("latin1", 1, 4) === "ELF") {
    return `linux/${{ 62: "amd64", 183: "arm64" }[header.readUInt16LE(18)]}`;
  }
  if (header.readUInt32LE(0) === 0xfeedfacf) {
    return `darwin/${{ 7: "amd64", 12: "arm64" }[header[4]]}`;
  }
  return `windows/${{ 0x8664: "amd64" }[header.readUInt16LE(header.readUInt32LE(60) + 4)]}`;
}

async function runtimeIn(agent) {
  const bytes = Buffer.from(agent);
  if (bytes.toString("latin1", 0, 2) === "PK") {
    return (await JSZip.loadAsync(bytes)).file("deno.exe").async("uint8array");
  }
  if (bytes.toString("latin1", 0, 2) !== "#!") return bytes;
  const offset = Number(/tail -c \+(\d+)/.exec(bytes.toString("latin1", 0, 8192))[1]);
  return gunzipSync(bytes.subarray(offset - 1)).subarray(512);
}

Deno.test("dist makes five agents, each with its platform's runtime, and the server hands them out", async () => {
  await exits(run([Deno.execPath(), "task", "dist"], { cwd: ROOT }), 0);
  await using fleet = await startFleet({ settings: { paths: { agent_dist: `${DIST}/agents` } } });
  const script = await (await fleet.api.bootstrapScript()).text();
  for (const platform of AGENT_PLATFORMS) {
    const [os, arch] = platform.split("/");
    const agent = Deno.readFileSync(`${DIST}/agents/${platform}/muster-envoy`);
    assert.equal(platformOf(await runtimeIn(agent)), platform);
    const digest = sha256(agent);
    assert.equal(await sha256Of((await fleet.api.bootstrapAgent({ os, arch })).body), digest);
    assert.ok(script.includes(`${platform}=${digest}`));
  }
  for (const [os, arch] of [["plan9", "amd64"], ["windows", "arm64"], ["../../tls", "ca.key"]]) {
    await assert.rejects(fleet.api.bootstrapAgent({ os, arch }), { status: 404 });
  }
});

Deno.test("the demo shows three envoys converge", async () => {
  await exits(
    run([Deno.execPath(), "task", "demo", "--once"], { cwd: ROOT }),
    0,
    /3 of 3 envoys converged/,
  );
});
