import { duration, durationOfAtLeast, integer, section } from "../../../lib/scalars.ts";

export const checkinSettings = section({
  interval: durationOfAtLeast("10ms").prefault("1s").describe(
    "How often an envoy checks in. It is offline after 2.5 times this or its observed cycle, " +
      "whichever is longer, and never in under 30s.",
  ),
  jitter_percent: integer(0, 100).prefault(20)
    .describe("How far each wait is spread either way, so that envoys do not move in step."),
  converge_interval: durationOfAtLeast("100ms").prefault("1m")
    .describe("How often an envoy checks every resource when nothing else prompts it."),
  bundle_max_age: duration.prefault("24h").describe(
    "How long an envoy enforces its cached policy without word from a server; 0 is for ever.",
  ),
});

export const tuningSettings = section({
  signature_window: durationOfAtLeast("1s").prefault("5m")
    .describe("How far an envoy's clock may be from the server's."),
  last_seen_flush: durationOfAtLeast("100ms").prefault("10s")
    .describe("How often check-in times are written to the database."),
  keepalive_time: durationOfAtLeast("1s").prefault("30s")
    .describe("How often the server pings each connection."),
  keepalive_timeout: durationOfAtLeast("1s").prefault("30s")
    .describe("How long either end waits for an answer before it drops the connection."),
});
