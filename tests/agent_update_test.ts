import { Buffer } from "node:buffer";
import { readdirSync } from "node:fs";
import { RELEASE_PURPOSE, signedRelease } from "../src/contract/releases.ts";
import { chooseRelease } from "../src/envoy/update/candidate.ts";
import { sha256, sha256OfFile } from "../src/lib/digest.ts";
import { THIS_PLATFORM } from "../src/lib/executable.ts";
import { generateSigningKey, Signer } from "../src/lib/signing.ts";
import {
  assert,
  auditTypes,
  BUILT_MUSTER,
  defaultExecutables,
  exits,
  motd,
  Scratch,
  startFleet,
  until,
} from "./support/mod.ts";

Deno.test("a build counts only as the trusted release key signed it", () => {
  const [ours, other] = [0, 1].map(() => new Signer(generateSigningKey()));
  const build = { ...THIS_PLATFORM, version: "2", sha256: sha256("a"), size: 1 };
  const signedBy = (signer) => ({
    ...build,
    signature: Buffer.from(signer.sign(RELEASE_PURPOSE, signedRelease(build))).toString("hex"),
  });
  const choose = (release) => chooseRelease([release], [ours.publicKey]);
  assert.equal(choose(signedBy(ours)).version, "2");
  assert.throws(() => choose(signedBy(other)), /not signed by the release key/);
  assert.throws(() => choose({ ...signedBy(ours), sha256: sha256("b") }), /not signed/);
  assert.throws(() => choose({ ...signedBy(ours), os: "plan9" }), /has no build for/);
});

Deno.test("an envoy's update", { ignore: !BUILT_MUSTER }, async (t) => {
  const scratch = new Scratch();
  const built = defaultExecutables();
  const installed = `${scratch.write({}, "bin")}/muster-envoy`;
  Deno.copyFileSync(built.envoy[0], installed);
  await using fleet = await startFleet({
    scratch,
    executables: { ...built, envoy: [installed] },
    envoys: ["web-1"],
    tree: motd("a"),
  });
  const { api, server } = fleet;
  await fleet.enroll("web-2");
  const original = await sha256OfFile(installed);
  const { process } = fleet.envoy("web-1");
  const offer = (files) => scratch.write(files, `server/agents/linux/${THIS_PLATFORM.arch}`);
  const update = (...args) => server.cli(["agent", "update", "web-*", "--yes", ...args]);
  const assertUnchanged = async (text) => {
    assert.equal(await sha256OfFile(installed), original);
    assert.deepEqual(readdirSync(scratch.path("bin")), ["muster-envoy"]);
    await fleet.publish(motd(text));
    await fleet.untilFile("web-1", "motd", text);
  };

  await t.step("is of a build that anyone can fetch and verify", async () => {
    const release = await api.latestAgent(THIS_PLATFORM);
    const { public_key } = await api.agentSigningKey();
    assert.equal(chooseRelease([release], [public_key]).sha256, await sha256OfFile(BUILT_MUSTER));
    assert.equal(sha256(await (await api.downloadAgent(THIS_PLATFORM)).bytes()), release.sha256);
    await assert.rejects(api.latestAgent({ os: "plan9" }), { status: 404 });
    await exits(update(), 0, /web-2 +waiting +not connected/).finally(() =>
      api.cancelAgentUpdate()
    );
  });

  await t.step("keeps the process's id, and runs the new build", async () => {
    const { pid } = process;
    assert.equal(await sha256OfFile(installed), await sha256OfFile(BUILT_MUSTER));
    assert.equal(process.stderr.match(/the envoy is running/g).length, 2);
    assert.equal(Number(scratch.read("envoys/0/envoy.lock")), pid);
    await exits(server.cli(["agent", "update", "web-1", "--yes"]), 0, /had that build already/);
    offer({ "muster-envoy": Deno.readFileSync(built.envoy[0]) });
    await exits(
      server.cli(["agent", "update", "web-1", "--yes"]),
      0,
      /web-1 +updated\n.*complete/s,
    );
    await assertUnchanged("b");
  });

  await t.step(
    "refuses a build that was tampered with, before or after it was signed",
    async () => {
      const note = JSON.stringify({ version: "2.0.0", sha256: sha256("#!/bin/sh\n# sound\n") });
      offer({ "muster-envoy": "#!/bin/sh\n# other\n", "muster-envoy.json": note });
      await exits(update(), 1, /is not the build that its muster-envoy.json describes/);

      offer({ "muster-envoy": "#!/bin/sh\n# sound\n" });
      await api.setMaintenance({ id: "web-1", until: "2999-01-01T00:00:00Z" });
      await api.startAgentUpdate({ target: "web-*" });
      offer({ "muster-envoy": "#!/bin/sh\n# other\n" });
      await api.clearMaintenance({ id: "web-1" });
      const { hosts } = await until("the update halts", async () => {
        const { update } = await api.getAgentUpdate();
        return update.status === "halted" && update;
      });
      assert.deepEqual(hosts.map(({ status }) => status), ["failed", "skipped"]);
      assert.match(hosts[0].reason, /not the build that was signed/);
      Deno.removeSync(scratch.path(`server/agents/linux/${THIS_PLATFORM.arch}/muster-envoy.json`));
      await assertUnchanged("c");
    },
  );

  await t.step("goes back to the old build when the new one dies or never checks in", async () => {
    offer({ "muster-envoy": "#!/bin/sh\necho 'no such library' >&2; exit 127\n" });
    await exits(update(), 1, /failed its trial, with exit code 127: no such library/);
    offer({ "muster-envoy": "#!/bin/sh\nexec sleep 600\n" });
    await exits(update("--timeout", "1s"), 1, /did not check in within 1s/);
    await assertUnchanged("d");
    const types = await auditTypes(server);
    assert.equal(types.filter((type) => type === "agent.update_failed").length, 3);
    assert.ok(types.includes("agent.updated") && process.running);
  });
});
