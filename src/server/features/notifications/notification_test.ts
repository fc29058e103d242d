import assert from "node:assert/strict";
import { notificationOf } from "./notification.ts";

Deno.test("a detail that is empty is left out, and a zero or a false is kept", () => {
  const details = { last_seen: "", stale: 0, forced: false, ip: "192.0.2.1" };
  const happening = { type: "envoy.stale", state: "occurred", at: 0, summary: "silent", details };
  assert.deepEqual(
    notificationOf(happening, "https://muster.example.org").details,
    { stale: 0, forced: false, ip: "192.0.2.1" },
  );
});
