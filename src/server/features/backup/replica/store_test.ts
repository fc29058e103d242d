import assert from "node:assert/strict";
import { Dice, ODD_TEXTS } from "../../../../../tests/support/odd_values.ts";
import { standIn } from "../../../../../tests/support/stand_in.ts";
import { backupSettings } from "../../../platform/settings/backup.ts";
import { openStore, siteOf } from "./store.ts";

const ROUNDS = Number(Deno.env.get("MUSTER_ODD_ROUNDS") ?? 12) * 4;
const SEED = Number(Deno.env.get("MUSTER_ODD_SEED") ?? 1);
const ABSENT = "<Error><Code>NoSuchKey</Code><Message>It is not there.</Message></Error>";

const listing = (truncated, ...names) =>
  `<ListBucketResult><IsTruncated>${truncated}</IsTruncated>${
    names.map((name) => `<Contents><Key>p/files/a/${name}</Key></Contents>`).join("")
  }</ListBucketResult>`;

function storeAt({ url: endpoint }, more = {}) {
  const keys = { access_key_id: "id", secret_access_key: "key" };
  return openStore(
    siteOf(backupSettings.parse({ url: "s3://bucket/p", endpoint, ...keys, ...more })),
  );
}

Deno.test("a bucket is asked with the key and the region of the settings, page by page", async () => {
  const pages = [listing(true, 1, 2), listing(false, 3)];
  await using s3 = standIn(() => new Response(pages.shift()));
  assert.deepEqual(await storeAt(s3, { region: "eu-west-9" }).list("a"), ["1", "2", "3"]);
  const { path, headers } = s3.requests[1];
  assert.match(decodeURIComponent(path), /start-after=p\/files\/a\/2$/);
  assert.match(headers.authorization, /Credential=id\/\d{8}\/eu-west-9\/s3\//);
});

Deno.test("an answer that is not S3's is neither an empty bucket nor a success", async () => {
  await using s3 = standIn();
  const store = storeAt(s3);
  const [list, put] = [() => store.list("a"), () => store.put("a/1", Uint8Array.of(1))];
  for (
    const [ask, body, init, message] of [
      [list, "<html>Sign in to the proxy</html>", {}, /does not list/],
      [list, listing(true), {}, /does not list/],
      [list, listing(true, "again"), {}, /does not list/],
      [list, listing(false, 1).replace("p/files", "other"), {}, /does not list/],
      [list, ABSENT, { status: 404 }, /does not list/],
      [list, "x".repeat(5 << 20), {}, /more than 4 MiB/],
      [put, ABSENT, { status: 404 }, /It is not there/],
      [put, "", { status: 307, headers: { location: `${s3.url}/elsewhere` } }, /answered 307/],
    ]
  ) {
    s3.answer = () => new Response(body, init);
    await assert.rejects(ask(), { status: 503, message });
  }
  assert.ok(s3.requests.every(({ path }) => path.startsWith("/bucket")));
});

Deno.test("odd text as a bucket's answer is read or refused", async () => {
  await using s3 = standIn();
  const [store, dice] = [storeAt(s3), new Dice(SEED)];
  const usual = [listing(true, 1, 2), listing(false, 1, 2), ABSENT];
  const mangled = Array.from({ length: ROUNDS }, () => dice.mangle(dice.pick(usual)));
  for (const text of [...ODD_TEXTS, ...mangled]) {
    const status = dice.pick([200, 200, 403, 404]);
    s3.answer = () => new Response(text, { status });
    await (dice.chance(0.7) ? store.list("a") : store.get("a/1")).catch((error) => {
      assert.equal(error.status, 503, `${JSON.stringify(text.slice(0, 300))} gave ${error.stack}`);
      assert.match(error.message, /^\P{Cc}{1,400}$/u);
    });
  }
});
