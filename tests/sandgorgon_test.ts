import { text } from "node:stream/consumers";
import { readEvents } from "../src/client/events.ts";
import { exchange } from "../src/client/transport.ts";
import { sha256 } from "../src/lib/digest.ts";
import {
  assert,
  auditTypes,
  exits,
  lacks,
  request,
  run,
  signedIn,
  startFleet,
  succeeding,
  until,
} from "./support/mod.ts";
import {
  addImage,
  asMachine,
  importCsv,
  metalOn,
  settled,
  tokenOf,
  wiped,
} from "./support/sandgorgon.ts";

const MAC = "52:54:00:00:00:01";

async function get(url, options) {
  const response = await fetch(url, options);
  return { status: response.status, text: await response.text() };
}

Deno.test("bare metal has no routes until it is enabled, and work that is not heard of fails", async () => {
  await using fleet = await startFleet();
  const { server } = fleet;
  await assert.rejects(fleet.api.listAssets(), { status: 404 });
  assert.ok(!JSON.stringify((await fleet.api.openApi()).paths).includes("sandgorgon"));

  const settings = metalOn({ token_ttl: "1s", boot_networks: ["192.0.2.0/24"] });
  server.configure(settings);
  await server.killAndRestart();
  const { api } = fleet;
  await importCsv(api, "serial\nA");
  const { id, script_url } = await api.decommissionAsset({
    id: "A",
    confirm_serial: "A",
    disks: ["D"],
  });
  assert.match((await get(script_url)).text, /127\.0\.0\.1 is not in sandgorgon\.boot_networks/);
  const problem = await until("it fails", async () => (await api.getAsset({ id })).problem);
  assert.match(problem, /within 1s \(sandgorgon\.token_ttl\)/);
  await assert.rejects(asMachine(server, script_url).assetOrders({ id }), { status: 401 });
});

Deno.test("a machine goes from delivery to a certificate", async (t) => {
  const settings = metalOn();
  await using fleet = await startFleet({ settings });
  const { api, server, scratch } = fleet;
  const cli = (...args) => server.cli(["sandgorgon", ...args]);
  const entry = `http://${settings.sandgorgon.boot_listen}/boot.ipxe`;
  const boot = async (query) => (await get(`${entry}?${query}`)).text;
  const id = "007";
  await importCsv(api, `serial,mac,tags,location\n007,${MAC},new,Rack 4\n7,,"new,spare",Rack 5`);

  await t.step("an image is registered only with the right checksums", async () => {
    const image = await addImage(fleet, "debian", "preseed");
    await addImage(fleet, "wipe", "wipe");
    const [kernel, initrd] = ["kernel", "initrd"].map((part) => ({
      path: image[part].path,
      sha256: image[part].sha256,
    }));
    for (
      const [change, status, message] of [
        [{ name: "DEBIAN" }, 409, /already an image/],
        [
          { kernel: { ...kernel, sha256: initrd.sha256 } },
          400,
          /has the SHA-256 \w+, and should have/,
        ],
        [
          { kernel: { path: "../tls/key", sha256: sha256(server.read("tls/key")) } },
          400,
          /is not in .*images_dir/,
        ],
        [{ kind: "kickstart" }, 400, /"mirror" is required/],
        [{ iso: kernel }, 400, /"iso" does not apply/],
        [{ kernel_args: "quiet && shell" }, 400, /nothing that iPXE would act on/],
      ]
    ) {
      await assert.rejects(
        api.registerImage({ name: "b", kind: "preseed", kernel, initrd, ...change }),
        { status, message },
      );
    }
    const files = ["kernel", "initrd"].flatMap((
      part,
    ) => [`--${part}`, `${image[part].path}=${image[part].sha256}`]);
    await exits(cli("images", "add", "again", "--kind", "preseed", ...files), 0);
    await exits(cli("images", "remove", "again"), 0);
    assert.equal(server.read("images/debian/kernel"), "debian kernel");
  });

  await t.step("an illegal move names the legal ones", async () => {
    await assert.rejects(api.provisionAsset({ id, image: "debian", hostname: "web-7" }), {
      status: 409,
      message: /007 is imported, and cannot become provisioning.*commissioning, decommissioning/,
      fields: { state: "imported", legal_moves: ["commissioning", "decommissioning"] },
    });
    await assert.rejects(api.cancelAssetWork({ id }), { status: 409 });
    await exits(cli("commission", id, "--model", "R240", "--wait"), 0, /007 is available/);
  });

  await t.step(
    "search finds by text, by any spelling of a MAC address, by tag and by state",
    async () => {
      const found = async (query) =>
        (await api.searchAssets(query)).assets.map(({ serial }) => serial);
      assert.deepEqual(await found({ q: "RACK" }), ["007", "7"]);
      assert.deepEqual(await found({ q: "5254.0000.0001" }), ["007"]);
      assert.deepEqual(await found({ q: "%" }), []);
      assert.deepEqual(await found({ tag: ["new", "spare"] }), ["7"]);
      assert.deepEqual(await found({ tag: ["spa"] }), []);
      assert.deepEqual(await found({ state: "available" }), ["007"]);
      assert.deepEqual(await found({ limit: 1, offset: 1 }), ["7"]);
      await assert.rejects(api.updateAsset({ id: "7", macs: [MAC] }), {
        status: 409,
        message: /belongs to 007/,
      });
    },
  );

  await t.step("a changed image is never booted", async () => {
    assert.match(await boot(`mac=${MAC}`), /nothing for this machine/);
    scratch.write({ kernel: "debian KERNEL" }, "server/images/debian");
    await api.provisionAsset({ id, image: "debian", hostname: "web-7" });
    assert.match((await settled(api, id, "failed")).problem, /debian\/kernel has the SHA-256/);
    scratch.write({ kernel: "debian kernel" }, "server/images/debian");
  });

  let script;
  await t.step("a booting machine fetches its own files, and no other's", async () => {
    await exits(
      cli("provision", id, "--image", "debian", "--hostname", "Web-7", "--yes"),
      0,
      /chain http/,
    );
    await settled(api, id, "provisioning");
    await assert.rejects(api.returnAsset({ id }), { status: 409 });
    await assert.rejects(api.updateAsset({ id, macs: [] }), { status: 409 });
    await assert.rejects(api.deregisterImage({ id: "debian" }), {
      status: 409,
      message: /in use by 007/,
    });
    assert.match((await get(entry)).text, /^#!ipxe\nchain .*\?mac=\$\{netX\/mac/);
    assert.match(await boot(`mac=${MAC}&serial=OTHER`), /was refused/);

    const ipxe = await boot("mac=52-54-00-00-00-01&serial=Not%20Specified");
    await server.killAndRestart();
    assert.equal((await get(/^kernel (\S+)/m.exec(ipxe)[1])).text, "debian kernel");
    const answers = / url=(\S+)/.exec(ipxe)[1];
    script = /muster\.sh "(\S+)"/.exec((await get(answers)).text)[1];
    assert.equal((await get(answers.replace(/[\w-]{36}\?/, "7?"))).status, 403);
    const bare = answers.replace(/\?.*/, "");
    assert.equal((await get(bare)).status, 401);
    assert.equal((await get(new URL("/api/v1/envoys", bare))).status, 404);
    await assert.rejects(asMachine(server, ipxe).listAssets(), { status: 401 });

    const viewer = (await signedIn(server, "vic", "viewer")).api;
    for (const seen of [await viewer.assetAnswers({ id }), await viewer.assetBootScript({ id })]) {
      assert.match(await seen.text(), /token=ASSET_TOKEN/);
    }
    assert.ok(!JSON.stringify(await viewer.assetReport({ id })).includes(tokenOf(ipxe)));
  });

  await t.step({
    name: "only the first address that asks is given a token",
    ignore: lacks("curl"),
    async fn() {
      await exits(
        run(["curl", "-sS", "--noproxy", "*", "--interface", "127.0.0.2", `${entry}?mac=${MAC}`]),
        0,
        /was refused/,
      );
    },
  });

  await t.step("its first check-in, and not its enrolment, makes it deployed", async () => {
    const enrolWith = async () => /menr_\w+/.exec((await get(script)).text)[0];
    const [stale, token] = [await enrolWith(), await enrolWith()];
    await exits(fleet.newEnvoy("other").enroll(server, "--token", token), 1, /does not match/);
    const envoy = fleet.newEnvoy("web-7");
    await exits(envoy.enroll(server, "--token", stale), 1, /unknown or was revoked/);
    await succeeding(envoy.enroll(server, "--token", token));
    await asMachine(server, script).reportAssetProgress({ id, status: "installed" });
    assert.match(await boot(`mac=${MAC}`), /nothing for this machine/);
    const { events } = await api.assetEvents({ assetID: id });
    assert.equal((await api.getAsset({ id })).state, "provisioning");

    const stream = await exchange(server.connection, {
      method: "GET",
      path: `/api/v1/sandgorgon/events/${id}?after=${events.at(-1).id}`,
      headers: { accept: "text/event-stream" },
    });
    await envoy.start();
    for await (const { from, to, actor } of readEvents(stream)) {
      assert.deepEqual([from, to, actor], ["provisioning", "deployed", "envoy:web-7"]);
      break;
    }
    assert.equal((await api.getAsset({ id })).envoy_id, (await api.getEnvoy({ id: "web-7" })).id);
    assert.equal((await get(script)).status, 401);
  });

  const order = { id, confirm_serial: "007", disks: ["D1", "D2"] };
  const report = async (disks) => {
    const { boot_url } = await api.decommissionAsset(order);
    return await asMachine(server, boot_url).reportAssetDisks({ id, tool: "test", disks });
  };

  await t.step("decommissioning needs the serial, and revokes the envoy", async () => {
    await assert.rejects(api.decommissionAsset({ ...order, confirm_serial: "7" }), { status: 400 });
    await assert.rejects(
      api.decommissionAsset({ ...order, disks: undefined }),
      /"disks" is required/,
    );
    await assert.rejects(api.returnAsset({ id }), /confirm_serial/);
    await assert.rejects(api.deleteAsset({ id }), { status: 409 });
    await exits(cli("decommission", id), 2, /--confirm-serial/);
    assert.equal((await api.listEnvoys()).total, 1);
    assert.deepEqual(await report([wiped("D1")]), {
      certificate_id: null,
      problem: "D2 was not found",
    });
    assert.equal((await api.listEnvoys()).total, 0);
    assert.equal((await api.listWipeCertificates()).total, 0);
  });

  let certificate;
  await t.step("its certificate is signed, and outlasts it", async () => {
    const { certificate_id } = await report([
      wiped("D1"),
      wiped("d2", { method: "nvme_block_erase", model: "<b>" }),
    ]);
    certificate = await api.getWipeCertificate({ id: certificate_id });
    assert.deepEqual([certificate.category, ...certificate.disks.map((own) => own.category)], [
      "clear",
      "clear",
      "purge",
    ]);
    assert.equal(certificate.asset.hostname, "web-7");
    const page = await (await api.wipeCertificatePage({ id: certificate_id })).text();
    assert.match(page, /NIST SP 800-88.*D1.*Overwrite with zeros.*&lt;b&gt;/s);
    assert.match(await (await api.assetReportPage({ id })).text(), /web-7 checked in/);

    const good = (await exits(cli("certificate", certificate_id, "--json"), 0)).stdout;
    scratch.write({ "good.json": good, "bad.json": good.replace("D1", "D9") });
    await exits(cli("verify", scratch.path("good.json")), 0, /genuine/);
    await exits(cli("verify", scratch.path("bad.json")), 1, /has been changed/);
    await exits(cli("verify", scratch.path("good.json"), "--key", "ab"), 1, /not the issuer's/);

    await api.returnAsset({ id });
    const moves = (await api.assetEvents({ assetID: id })).events.filter(({ type }) =>
      type === "moved"
    ).map(({ to }) => to);
    assert.equal(
      moves.join(" "),
      "commissioning available provisioning failed provisioning deployed decommissioning failed " +
        "decommissioning decommissioned available",
    );
    const audited = (await auditTypes(server)).map((type) => type.replace("asset.", ""));
    assert.deepEqual(audited.filter((type) => moves.includes(type)), moves);
    await exits(cli("forget", id, "--yes"), 0);
    assert.equal((await request(server, "GET", `/api/v1/sandgorgon/assets/${id}`)).status, 404);
    await exits(cli("certificates", "d2"), 0, new RegExp(certificate_id));
  });

  await t.step({
    name: "the manual's commands verify that without Muster",
    ignore: lacks("jq", "openssl", "basenc"),
    async fn() {
      const manual = await text(
        (await Deno.open(new URL("../docs/wiping.md", import.meta.url))).readable,
      );
      const commands = /```sh\n((?:(?!```)[^])*pkeyutl[^]*?)```/.exec(manual)[1];
      scratch.write({ "wipe.json": JSON.stringify(certificate) });
      await exits(run(["sh", "-ec", commands], { cwd: scratch.root }), 0, /Verified Successfully/);
    },
  });

  await t.step("a host that was not installed here loses its envoy too", async () => {
    await fleet.enroll("old-1");
    const { script_url } = await api.decommissionAsset({
      id: "7",
      confirm_serial: "7",
      disks: ["D"],
      envoy: "old-1",
    });
    assert.equal((await api.listEnvoys()).total, 0);
    await exits(cli("cancel", "7"), 0, /7 is failed/);
    assert.equal((await get(script_url)).status, 401);
  });

  await t.step("a last report whose answer was lost gets that answer again", async () => {
    await importCsv(api, "serial\nL");
    const { id, script_url } = await api.decommissionAsset({
      id: "L",
      confirm_serial: "L",
      disks: ["L1"],
    });
    const machine = asMachine(server, script_url);
    const last = { id, tool: "test", disks: [wiped("L1")] };
    const { certificate_id } = await machine.reportAssetDisks(last);
    assert.deepEqual(await machine.reportAssetDisks(last), { certificate_id, problem: "" });
    assert.equal((await api.listWipeCertificates({ q: "L1" })).total, 1);
    await assert.rejects(machine.reportAssetDisks({ ...last, disks: [] }), { status: 401 });
    await assert.rejects(machine.assetOrders({ id }), { status: 401 });
    await api.returnAsset({ id });
    await assert.rejects(machine.reportAssetDisks(last), { status: 401 });
  });

  await t.step("the envoy of a failed install is revoked by the next install", async () => {
    const order = { id: "7", image: "debian", hostname: "web-8" };
    const { boot_url } = await api.provisionAsset(order);
    const [token] = /menr_\w+/.exec((await get(boot_url.replace("/boot/", "/script/"))).text);
    await succeeding(fleet.newEnvoy("web-8").enroll(server, "--token", token));
    await api.cancelAssetWork({ id: "7" });
    const { envoy_id } = await api.returnAsset({ id: "7" });
    assert.deepEqual((await api.listEnvoys()).envoys.map(({ id }) => id), [envoy_id]);
    await api.provisionAsset(order);
    assert.equal((await api.listEnvoys()).total, 0);
  });
});
