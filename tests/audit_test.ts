import { DatabaseSync } from "node:sqlite";
import { assert, exits, motd, startFleet } from "./support/mod.ts";

function tamper(server, sql) {
  const db = new DatabaseSync(server.path("muster.db"));
  db.exec(sql);
  db.close();
}

Deno.test("the audit log", async ({ step }) => {
  await using fleet = await startFleet({ tree: motd("a") });

  await step("the list filters by type, operator and time", async () => {
    await fleet.api.createEnrollToken();
    const types = async (filter) =>
      (await fleet.api.listAudit(filter)).events.map((e) => e.event_type);
    assert.deepEqual(await types({}), ["enroll_token.create", "config.publish", "config.reload"]);
    assert.deepEqual(await types({ type: "config_publish" }), ["config.publish"]);
    assert.deepEqual(await types({ type: "config.publish", since: "1h" }), ["config.publish"]);
    assert.deepEqual(await types({ operator: "local-admin", limit: 1 }), ["enroll_token.create"]);
    assert.deepEqual(await types({ since: "2999-01-01T00:00:00+02:00" }), []);
    await exits(
      fleet.server.cli(["audit", "--since", "1h"]),
      0,
      /config\.publish +local-admin +version 2/,
    );
  });

  await step(
    "entries cut off the end stay missed, after a restart and after new entries",
    async () => {
      await exits(fleet.server.cli(["audit", "verify"]), 0, /valid: 3 entries/);
      await fleet.server.stop();
      tamper(fleet.server, "DELETE FROM audit_log WHERE id = 3");
      await fleet.server.start();
      await exits(fleet.server.cli(["audit", "verify"]), 1, /entry 3 is missing from the end/);
      await fleet.api.createEnrollToken();
      const { valid, first_broken } = await fleet.api.verifyAudit();
      assert.deepEqual({ valid, first_broken }, { valid: false, first_broken: 3 });
    },
  );
});
