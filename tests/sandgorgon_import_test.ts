import { DatabaseSync } from "node:sqlite";
import { readRemote } from "../src/server/features/sandgorgon/import/remote.ts";
import { assert, auditTypes, exits, startFleet, until } from "./support/mod.ts";
import { importCsv, metalOn } from "./support/sandgorgon.ts";
import { standIn } from "./support/stand_in.ts";

/** Gives at most two a page, whatever is asked for. */
function pageOf({ path }, all) {
  const offset = Number(new URL(path, "http://x").searchParams.get("offset"));
  return all.slice(offset, offset + 2);
}

const DEVICES = ["NB1", "", "NB3"].map((serial, at) => ({
  id: at + 1,
  serial,
  device_type: { model: "R640", manufacturer: { name: "Dell" } },
  site: { name: "FRA" },
  location: null,
  rack: { name: "R4" },
  position: 10 + at,
  tags: [{ name: "New stock", slug: "new-stock" }],
  oob_ip: at === 2 ? { address: "192.0.2.7/24" } : null,
}));
const PORTS = [[1, null], [3, "AA:00:00:00:00:09", true], [3, "AA:00:00:00:00:03"]]
  .map(([id, mac_address, mgmt_only], at) => ({ id: at, device: { id }, mac_address, mgmt_only }));
const HARDWARE = [1, 2, 3].map((id) => ({
  id,
  serial: `SN${id}`,
  asset_tag: `0004${id}`,
  model: { name: "19&quot; 1U" },
  manufacturer: { name: "A &amp; B" },
  location: null,
  rtd_location: { name: "Store" },
  custom_fields: id === 1
    ? []
    : { "MAC Address": { value: `bb-00-00-00-00-0${id}`, field_format: "MAC" } },
}));

Deno.test("importing assets", async (t) => {
  await using netbox = standIn((seen) => {
    const all = seen.path.includes("/devices/") ? DEVICES : PORTS;
    return Response.json({
      count: all.length,
      next: "http://elsewhere.invalid/",
      results: pageOf(seen, all),
    });
  });
  await using snipeit = standIn((seen) =>
    Response.json({ total: 3, rows: pageOf(seen, HARDWARE) })
  );
  await using fleet = await startFleet({
    settings: metalOn({
      netbox: { url: netbox.url, token: "netbox-token" },
      snipeit: { url: `${snipeit.url}/api/v1/`, token: "snipe-token" },
    }),
  });
  const { api, server, scratch } = fleet;
  const total = async () => (await api.listAssets({ limit: 1 })).total;
  const counts = ({ created, updated, unchanged }) => [created, updated, unchanged];
  const sheet = "serial,mac,model,bmc ip,bmc user,bmc password,Price\n" +
    "001,001B21443A01,R240,192.0.2.1,root,calvin,9\n002,001b.2144.3a02,,,,,9\n";

  await t.step("a dry run changes nothing, and a second import makes no duplicates", async () => {
    scratch.write({ "a.csv": sheet });
    const { stdout } = await exits(
      server.cli(["sandgorgon", "import", scratch.path("a.csv"), "--dry-run"]),
      0,
      /macs=00:1b:21:44:3a:01.*Would import: 2 new.*Ignored the columns: Price/s,
    );
    assert.doesNotMatch(stdout, /calvin/);
    assert.deepEqual([await total(), (await api.listSecrets()).secrets], [0, []]);
    assert.deepEqual(counts(await importCsv(api, sheet)), [2, 0, 0]);
    assert.deepEqual(counts(await importCsv(api, sheet)), [0, 0, 2]);
    assert.deepEqual(
      (await auditTypes(server)).filter((type) => type === "asset.import").length,
      1,
    );
  });

  await t.step(
    "an empty cell keeps a value, cards may swap, and a password is replaced",
    async () => {
      const swap =
        "serial;mac;model;bmc_password\n001;00:1b:21:44:3a:02;;hobbes\n002;00:1b:21:44:3a:01;;";
      assert.deepEqual(counts(await importCsv(api, swap)), [0, 2, 0]);
      const { model, macs, bmc_type, bmc_secret: path } = await api.getAsset({ id: "001" });
      assert.deepEqual([model, macs, bmc_type], ["R240", ["00:1b:21:44:3a:02"], "redfish"]);
      assert.equal((await api.getSecret({ path })).value, "hobbes");
      assert.equal((await api.listSecrets()).secrets.length, 1);
      await assert.rejects(api.updateAsset({ id: "002", macs }), /belongs to 001/);
    },
  );

  await t.step("every bad row is named, and no good one is imported", async () => {
    const rows = [
      "Delivery",
      "serial,mac",
      "G1,",
      "",
      "B1,zz",
      ",020000000001",
      "G1,020000000002",
      "B2,001b21443a01",
      "G2,020000000003",
      "B3,02-00-00-00-00-03",
    ];
    await assert.rejects(importCsv(api, rows.join("\n")), ({ status, fields }) => {
      assert.equal(status, 400);
      assert.deepEqual(fields.errors.map(({ row, message }) => `${row} ${message}`), [
        '5 "zz" is not a MAC address',
        '6 "serial" is required',
        "7 the serial G1 is also in row 3, which differs",
        "8 the MAC address 00:1b:21:44:3a:01 belongs to 002",
        "10 the MAC address 02:00:00:00:00:03 is also in row 9",
      ]);
      return true;
    });
    await exits(
      server.cli(["sandgorgon", "import", "-"], { stdin: rows.join("\n") }),
      1,
      /^row 10: /m,
    );
    assert.equal(await total(), 2);
  });

  await t.step("NetBox and Snipe-IT are read page by page", async () => {
    const outcome = await api.importAssets({ source: "netbox", filter: "site=fra" });
    assert.deepEqual([outcome.created, outcome.skipped], [2, 1]);
    const { location, macs, bmc_address, tags } = await api.getAsset({ id: "NB3" });
    assert.deepEqual([location, macs, bmc_address, tags], [
      "FRA / R4 / U12",
      ["aa:00:00:00:00:03"],
      "192.0.2.7",
      ["new-stock"],
    ]);
    assert.match(netbox.requests[1].path, /^\/api\/dcim\/devices\/\?site=fra&.*offset=2/);
    assert.equal(netbox.requests[1].headers.authorization, "Token netbox-token");

    await exits(server.cli(["sandgorgon", "import", "--from", "snipeit"]), 0, /3 new/);
    const asset = await api.getAsset({ id: "SN3" });
    assert.deepEqual([asset.manufacturer, asset.model, asset.macs], ["A & B", '19" 1U', [
      "bb:00:00:00:00:03",
    ]]);
    assert.equal(snipeit.requests[0].headers.authorization, "Bearer snipe-token");
    assert.deepEqual(counts(await api.importAssets({ source: "snipeit" })), [0, 0, 3]);
  });

  await t.step("a source that fails or shifts on a later page imports nothing", async () => {
    const first = () => Response.json({ total: 3, rows: [{ id: 9, serial: "SN9" }] });
    for (
      const [later, message] of [
        [() => new Response("no snipe-token", { status: 500 }), /answered 500: no (?!snipe-token)/],
        [first, /changed its list/],
      ]
    ) {
      snipeit.answer = ({ path }) => path.endsWith("offset=0") ? first() : later();
      await assert.rejects(api.importAssets({ source: "snipeit" }), { status: 502, message });
    }
    assert.equal(await total(), 7);
  });

  await t.step("after a crash, an import is there whole or not at all", async () => {
    for (const [decided, serial] of [[false, "LOST"], [true, "KEPT"]]) {
      await server.stop("SIGKILL");
      const db = new DatabaseSync(server.path("muster.db"));
      for (const own of [`${serial}1`, `${serial}2`]) {
        db.prepare("INSERT INTO asset_import_batches VALUES (NULL, ?)").run(
          JSON.stringify([{ id: own, serial: own, fields: {} }]),
        );
      }
      if (decided) db.exec("INSERT INTO asset_import_decision VALUES ('ann', 'a CSV file')");
      db.close();
      await server.start();
      if (decided) await until("it is finished", async () => await total() === 9);
      else await importCsv(api, "serial\n001");
    }
    assert.equal((await api.searchAssets({ q: "LOST" })).total, 0);
  });

  await t.step("a source under a private authority is read only with its ca_file", async () => {
    const tls = { cert: server.read("tls/cert"), key: server.read("tls/key") };
    await using secure = standIn(() => Response.json({ total: 0, rows: [] }), tls);
    for (const kind of ["netbox", "snipeit"]) {
      const read = (more) =>
        readRemote(kind, {
          root: server.path(""),
          source: { url: secure.url, token: "t", ...more },
        });
      await assert.rejects(read({}), { status: 502, message: /certificate|issuer/i });
      assert.deepEqual((await read({ ca_file: "tls/ca" })).rows, []);
    }
  });
});
