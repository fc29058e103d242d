import { existsSync } from "node:fs";
import { sha256Of } from "../src/lib/digest.ts";
import { assert, auditTypes, exits, lacks, run, startFleet, treeOf, until } from "./support/mod.ts";
import { digestAt, MIB, person, randomFile, SWARM_ON, untilListening } from "./support/swarm.ts";

Deno.test("curator", async (t) => {
  await using fleet = await startFleet({ envoys: ["a", "b"], settings: SWARM_ON });
  const { server, api } = fleet;
  await untilListening(fleet, 2);
  const [ada, bob] = [person(fleet, "a"), person(fleet, "b", "bob")];
  const [one, two] = [
    randomFile(fleet, "app.bin", 3 * MIB + 1),
    randomFile(fleet, "app-2.bin", 1000),
  ];
  const cli = (...args) => server.cli(["swarm", "curator", ...args]);
  let artifact_id;

  await t.step(
    "an artifact that is pushed on one envoy is pulled on another, past the server",
    async () => {
      await exits(ada.run(`curator push app:1.0 ${one.path}`), 1, /you have no puddle/);
      await exits(ada.withPassphrase("puddle init"), 0);
      await ada.says("puddle name ada");
      artifact_id = await ada.says(`curator push app:1.0 ${one.path} --tag stable`);
      await ada.says(`curator push app:2.0 ${two.path} --os linux`);
      await exits(ada.run(`curator push app:1.0 ${two.path}`), 1, /already has another file/);
      await until("ada has her name", async () => (await api.listArtifacts()).artifacts[0].owner);
      await bob.says("curator pull ada/app:stable");
      assert.equal(digestAt(`${bob.home}/app.bin`), one.sha256);
      assert.equal((await api.curatorFleet()).retention.server_bytes, 0);
      await exits(bob.run("curator pull ada/app:stable"), 1, /exists already/);
      await exits(
        bob.run("curator pull ada/app --os darwin"),
        1,
        /no file for darwin.*\n.*linux\/any/,
      );
      await exits(bob.run("curator list"), 0, /ada\/app +2\.0/);
      await exits(cli("inspect", artifact_id.slice(0, 8)), 0, /good, for entry 2/);
      await until("both hold it", async () => (await api.curatorFleet()).pullers.length === 2);
      await exits(cli("versions", artifact_id), 0, /1\.0 +stable +any\/any .* 2 /);
    },
  );

  await t.step(
    "the server relays a file that it must first fetch, and no payload of filecast",
    async () => {
      const { sha256, version } = await api.resolveArtifact({ artifact_id, tag: "stable" });
      assert.equal(version, "1.0");
      assert.equal(await sha256Of((await api.artifactBlob({ sha256 })).body), one.sha256);
      const cast = await api.distributePayload({ target: "a", upload: ["private"] });
      await assert.rejects(api.artifactBlob({ sha256: cast.sha256 }), { status: 404 });
    },
  );

  await t.step("a resource installs it, repairs it, follows its tag, and removes it", async () => {
    const path = fleet.hostPath("b", "app");
    const resource = {
      name: "app",
      type: "artifact",
      path: "$HOST/app",
      artifact: artifact_id,
      version: "stable",
      mode: "0755",
    };
    const plan = server.cli(["config", "plan", fleet.writeTree(treeOf([resource]))]);
    await exits(plan, 0, /from app 1\.0/);
    assert.equal(existsSync(path), false);
    await fleet.publish(treeOf([resource]));
    await fleet.untilCurrent();
    assert.deepEqual([digestAt(path), Deno.statSync(path).mode & 0o777], [one.sha256, 0o755]);
    Deno.writeTextFileSync(path, "tampered");
    await until("it is repaired", () => digestAt(path) === one.sha256);
    await ada.says("curator tag app:2.0 stable");
    await api.updateEnvoy({ id: "b" });
    await until("it follows", () => digestAt(path) === two.sha256);
    await api.updateEnvoy({ id: "b" });
    await fleet.untilRun(
      "b",
      ({ trigger, resources }) => trigger === "forced" && resources[0].action === "noop",
    );
    await fleet.publish(treeOf([{ ...resource, checksum: one.sha256 }]));
    await fleet.untilRun("b", ({ resources }) => /and not "checksum"/.test(resources[0]?.error));
    await fleet.publish(treeOf([{ ...resource, state: "absent" }]));
    await fleet.untilFile("b", "app", undefined);
  });

  await t.step(
    "once blocked it is refused, even from a host's own store and with the server down",
    async () => {
      await exits(cli("block", artifact_id), 0);
      await assert.rejects(api.resolveArtifact({ artifact_id }), { status: 403 });
      await assert.rejects(api.artifactBlob({ sha256: one.sha256 }), { status: 403 });
      await exits(ada.run("curator tag app:1.0 old"), 1, /blocked/);
      const pull = () => bob.run(`curator pull ${artifact_id}:1.0 --out again`);
      await exits(pull(), 1, /blocked by an admin/);
      await until(
        "b has the orders",
        () =>
          Deno.readTextFileSync(fleet.envoy("b").path("swarm-orders.json")).includes(artifact_id),
      );
      await server.stop();
      await exits(pull(), 1, /blocked by an admin/);
      await server.start();
      await api.unblockArtifact({ artifact_id });
      await until("it can be pulled", async () => (await pull()).code === 0);
      await ada.says("puddle lock");
    },
  );

  await t.step({
    name: "aws and rclone list, get and put through S3, within their key's scope",
    ignore: lacks("aws", "rclone"),
    async fn() {
      const HOME = fleet.scratch.write({ "up/tool/1.1/notes ü+1.txt": "notes" }, "s3");
      const ca = server.path("tls/ca");
      const as = ({ access_key_id, secret_access_key }) => {
        const env = {
          ...{ HOME, AWS_ACCESS_KEY_ID: access_key_id, AWS_SECRET_ACCESS_KEY: secret_access_key },
          ...{ AWS_EC2_METADATA_DISABLED: "true", AWS_DEFAULT_REGION: "us-east-1", AWS_PAGER: "" },
          ...{ AWS_CA_BUNDLE: "", LC_ALL: "C.UTF-8", no_proxy: "*", NO_PROXY: "*" },
        };
        const remote = [
          "--s3-provider=Other",
          `--s3-endpoint=${server.url}`,
          `--s3-access-key-id=${access_key_id}`,
          `--s3-secret-access-key=${secret_access_key}`,
        ];
        return {
          aws: (line) =>
            run(["aws", "--endpoint-url", server.url, "--ca-bundle", ca, ...line.split(" ")], {
              env,
              cwd: HOME,
            }),
          rclone: (line) =>
            run(["rclone", "--ca-cert", ca, "--retries=1", ...remote, ...line.split(" ")], {
              env,
              cwd: HOME,
            }),
        };
      };
      const writing = await api.createS3Credential({ name: "ci", scope: "write:tool*" });
      const [writer, reader] = [
        as(writing),
        as(await api.createS3Credential({ name: "r", scope: "read" })),
      ];
      const big = randomFile(fleet, "tool", 9 * MIB);
      await exits(writer.aws(`s3 cp ${big.path} s3://curator/tool/1.0/linux-amd64/tool`), 0);
      await exits(writer.rclone("copy up :s3:curator"), 0);
      await exits(
        writer.rclone(`copyto --s3-upload-cutoff=5M ${big.path} :s3:curator/tool/1.2/tool`),
        0,
      );
      await exits(
        writer.aws("s3 ls --recursive --page-size 2 s3://curator"),
        0,
        /^.* tool\/1.0\/linux-amd64\/tool\n.* 5 tool\/1.1\/notes ü\+1.txt\n.* tool\/1.2\/tool\n$/,
      );
      await exits(reader.aws("s3 cp s3://curator/tool/1.2/tool got"), 0);
      assert.equal(digestAt(`${HOME}/got`), big.sha256);
      await exits(reader.rclone("cat --offset 1 --count 3 :s3:curator/tool/1.1"), 0, /^ote/);
      await exits(reader.rclone(`copy :s3:curator/${artifact_id}/1.0 down`), 0);
      assert.equal(digestAt(`${HOME}/down/app.bin`), one.sha256);

      await exits(reader.rclone("copyto got :s3:curator/tool/3/x"), 1, /AccessDenied/);
      await exits(writer.rclone("copyto got :s3:curator/other/1/x"), 1, /Forbidden|AccessDenied/);
      await exits(
        as({ ...writing, secret_access_key: "wrong" }).rclone("lsf :s3:curator"),
        1,
        /SignatureDoesNotMatch/,
      );
      await api.revokeS3Credential(writing);
      await exits(writer.rclone("lsf :s3:curator"), 1, /InvalidAccessKeyId/);

      const tool = (await api.listArtifacts()).artifacts.find(({ name }) => name === "tool");
      await bob.says(`curator pull ${tool.artifact_id}:1.2`);
      assert.equal(digestAt(`${bob.home}/tool`), big.sha256);
      assert.ok((await auditTypes(server)).includes("swarm.curator.s3_credential.revoke"));
    },
  });
});
