import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { sandgorgonMigrations } from "../migrations.ts";
import { finishImport, writeDown } from "./journal.ts";

Deno.test("an import that stops before it is decided leaves no password behind", async () => {
  using sqlite = new DatabaseSync(":memory:");
  for (const step of sandgorgonMigrations.steps) sqlite.exec(step);
  const db = {
    get: (sql, ...values) => sqlite.prepare(sql).get(...values),
    run: (sql, ...values) => sqlite.prepare(sql).run(...values),
    write: (change) => change(db),
  };
  const secrets = new Map([["named", "an operator's"]]);
  const secretBackend = {
    write: (path, value) =>
      path === "b"
        ? Promise.reject(new Error("power cut"))
        : Promise.resolve(secrets.set(path, value)),
    remove: (path) => Promise.resolve(secrets.delete(path)),
  };
  const change = (path, secret) => ({
    id: path,
    serial: path,
    fields: { bmc_secret: path },
    secret,
  });
  const fresh = ["a", "b"].map((path) => change(path, { path, value: "calvin" }));
  await assert.rejects(writeDown({ db, secretBackend }, [change("named"), ...fresh]), /power cut/);
  assert.equal(secrets.get("a"), "calvin");
  assert.doesNotMatch(db.get("SELECT changes FROM asset_import_batches").changes, /calvin/);

  await finishImport({ db, secretBackend });
  assert.deepEqual([...secrets.keys()], ["named"]);
  assert.equal(db.get("SELECT 1 FROM asset_import_batches UNION SELECT 1 FROM assets"), undefined);
});
