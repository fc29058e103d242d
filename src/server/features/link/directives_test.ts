import assert from "node:assert/strict";
import { settingsSchema } from "../../platform/settings/schema.ts";
import { sendDirectives } from "./directives.ts";

Deno.test("an envoy that connects is told the pace in the settings", () => {
  const checkin = { interval: "3s", jitter_percent: 7, converge_interval: "2m" };
  const settings = settingsSchema.parse({ database: { dsn: "db" }, checkin });
  let told;
  const session = { envoy: {}, notify: (_, directives) => told = directives };
  sendDirectives({ onConnect: (send) => send(session) }, { envoys: { onChange() {} }, settings });
  assert.deepEqual([told.checkInMs, told.jitterPercent, told.convergeMs], [3000, 7, 120_000]);
});
