import assert from "node:assert/strict";
import { until } from "../../../../scripts/fleet/mod.ts";
import { standIn } from "../../../../tests/support/stand_in.ts";
import { riskSettings } from "../../platform/settings/compliance.ts";
import { Nvd } from "./nvd.ts";

Deno.test("CVEs are asked about at the pace of risk.nvd.request_interval", async () => {
  await using server = standIn(() => Response.json({ vulnerabilities: [] }));
  const stop = new AbortController();
  const askedBy = (key) => server.requests.filter(({ headers }) => headers.apikey === key).length;
  const running = ["1h", "10ms"].map((pace) =>
    new Nvd({
      settings:
        riskSettings.parse({ nvd: { api_key: pace, url: server.url, request_interval: pace } }).nvd,
      db: { all: () => [], write() {} },
      wanted: () => new Set([1, 2, 3, 4].map((n) => `CVE-2030-000${n}`)),
      clock: Date.now,
    }).run(stop.signal)
  );
  try {
    await until("both have asked", () => askedBy("10ms") === 4 && askedBy("1h") > 0);
    assert.equal(askedBy("1h"), 1);
  } finally {
    stop.abort();
    await Promise.all(running);
  }
});
