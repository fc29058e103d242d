import assert from "node:assert/strict";
import { parseSettings } from "./load.ts";
import { describeSettings, exampleSettings } from "./reference.ts";

const parse = (text) => parseSettings("server.yaml", new TextEncoder().encode(text));
const LEAST = "database:\n  dsn: muster.db\n";

Deno.test("the defaults are the specification's", () => {
  const { server, database, checkin, bootstrap, tuning } = parse(LEAST);
  assert.deepEqual([server.grpc_listen.port, server.api_listen.port, server.tls.cert_file], [
    1530,
    8443,
    "tls/cert",
  ]);
  assert.deepEqual([database.retention, bootstrap.cert_validity], [
    30 * 86_400_000,
    8760 * 3_600_000,
  ]);
  assert.deepEqual([checkin.interval, checkin.jitter_percent, checkin.bundle_max_age], [
    1000,
    20,
    86_400_000,
  ]);
  assert.deepEqual([tuning.signature_window, tuning.last_seen_flush], [300_000, 10_000]);
});

Deno.test("the example has every key with a comment, and means the defaults", () => {
  assert.deepEqual(parse(exampleSettings()), parse(LEAST));
  assert.deepEqual(describeSettings().filter(({ description }) => !description), []);
});

Deno.test("a bad setting is named with its line", () => {
  for (
    const [text, message] of [
      ["", /"database.dsn" is required/],
      [
        `${LEAST}  driver: postgres`,
        /server.yaml:3:11: "database.driver" must be sqlite3, not "postgres"/,
      ],
      [`${LEAST}sever:`, /:3:1: unknown key "sever".*Did you mean "server"/],
      [`${LEAST}checkin: { interval: 5 }`, /"checkin.interval" must be a duration/],
      [`${LEAST}checkin: { jitter_percent: 101 }`, /must be at most 100/],
      [`${LEAST}server: { api_listen: 8443 }`, /"server.api_listen" must be an address/],
      [
        `${LEAST}bootstrap:\n  trusted_enrollment:\n    - { pattern: a, cidrs: [10/8] }`,
        /:5:29: .*must be a network/,
      ],
      [`${LEAST}database: {}`, /:3:1: duplicate key "database"/],
    ]
  ) assert.throws(() => parse(text), message, text);
});
