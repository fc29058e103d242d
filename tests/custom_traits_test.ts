import { assert, auditTypes, motd, Scratch, startFleet, succeeding, until } from "./support/mod.ts";

Deno.test("a server's scripts describe its hosts, and one that hangs costs only its own values", async () => {
  using folder = new Scratch();
  folder.write({
    "my-app.sh": '\ufeff#!/bin/sh\r\necho \'{"version": "1.10", "ports": [80]}\'\r\n',
    "rack": "#!/bin/sh\necho row = 7\n",
    "rack~": "#!/bin/sh\necho row=old\n",
    "hangs": "#!/bin/sh\n# muster: every=1h timeout=50ms\nsleep 600\n",
    "garbled": "#!/bin/sh\necho hello\n",
    "misspelt": "#!/bin/sh\n# muster: evry=1h\n",
  });
  await using fleet = await startFleet({
    envoys: ["h"],
    settings: { paths: { custom_traits: folder.root } },
    tree: motd("{{ traits.custom.my_app.version }}"),
  });
  assert.equal((await fleet.runs("h")).at(-1).status, "converged", "the first run has them");
  assert.equal(fleet.read("h", "motd"), "1.10");
  const custom = async () => (await fleet.api.getTraits({ hostname: "h" })).traits.custom;
  const expected = {
    garbled: { error: "must print a JSON map or KEY=VALUE lines, and line 1 is neither" },
    hangs: { error: "timed out after 50ms" },
    my_app: { version: "1.10", ports: [80] },
    rack: { row: "7" },
  };
  assert.deepEqual(await until("they are reported", custom), expected);
  assert.deepEqual(JSON.parse(await succeeding(fleet.envoy("h").cli(["traits"]))).custom, expected);
  assert.equal((await fleet.api.getInventory({ where: ["custom.rack.row=7"] })).count, 1);

  folder.write({ rack: "#!/bin/sh\necho row=8\n" });
  await until("an edit arrives", async () => (await custom())?.rack.row === "8");
  for (const { name } of Deno.readDirSync(folder.root)) Deno.removeSync(folder.path(name));
  await until("the group goes", async () => !await custom());
  assert.ok(
    (await auditTypes(fleet.server)).filter((type) => type === "traits.custom").length >= 3,
  );
});
