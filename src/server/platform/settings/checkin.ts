import type { z } from "zod/v4";
import {
  choice,
  duration,
  durationOfAtLeast,
  flag,
  integer,
  section,
} from "../../../lib/scalars.ts";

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
  max_concurrent: integer(0).prefault(0).describe(
    "How many streams may be between their opening and their first check-in. Later check-ins are " +
      "answered as they are read, and never pile up. 0 is 16 for each processor, and at least 128.",
  ),
  report_max_concurrent: integer(0).prefault(0)
    .describe("How many envoys' results may be waiting for the database. 0 is 2048."),
  max_connections: integer(-1).prefault(0)
    .describe(
      "How many streams are held. 0 is one for each 200 KiB of memory, and -1 is any number.",
    ),
  stream_signature: choice(["all", "handshake-only"]).prefault("all").describe(
    "With `handshake-only`, a stream's check-ins after the first are taken on the strength of its " +
      "pinned certificate, and their signatures are not checked. Every other message's still is.",
  ),
});

const NO_EFFECT = "It has no effect, since Deno has nothing like it. The log says so if it is set.";

export const tuningSettings = section({
  signature_window: durationOfAtLeast("1s").prefault("5m")
    .describe("How far an envoy's clock may be from the server's."),
  last_seen_flush: durationOfAtLeast("100ms").prefault("10s")
    .describe("How often check-in times are written to the database."),
  keepalive_time: durationOfAtLeast("1s").prefault("30s")
    .describe("How often the server pings each connection."),
  keepalive_timeout: durationOfAtLeast("1s").prefault("30s")
    .describe("How long either end waits for an answer before it drops the connection."),
  run_store: choice(["database", "memory"]).prefault("database").describe(
    "With `memory`, converge runs are lost at a restart. Each envoy's status is still stored.",
  ),
  run_store_capacity: integer(1, 1000).prefault(20)
    .describe("How many runs `memory` keeps for each envoy."),
  max_concurrent_streams: integer(2, 2 ** 31 - 1).prefault(5000)
    .describe("How many gRPC calls one connection may have open. An envoy needs two."),
  grpc_read_buffer: integer(0).prefault(0).describe(NO_EFFECT),
  grpc_write_buffer: integer(0).prefault(0).describe(NO_EFFECT),
  gogc: integer(-1).prefault(100).describe(NO_EFFECT),
});

/** The keys of `tuning` that are set and that this runtime has no use for. */
export function idleTuning(tuning: z.output<typeof tuningSettings>): string[] {
  const usual = tuningSettings.parse({});
  return (["grpc_read_buffer", "grpc_write_buffer", "gogc"] as const)
    .filter((key) => tuning[key] !== usual[key]);
}

export const rateLimitSettings = section({
  enabled: flag.prefault(false).describe("Have envoys that check in too often wait."),
  window: durationOfAtLeast("100ms").prefault("1m").describe("What the ceilings are counted over."),
  checkin_per_envoy: integer(0).prefault(120)
    .describe("The most check-ins of one envoy in a window. 0 is any number."),
  checkin_global: integer(0).prefault(0)
    .describe("The most check-ins of the whole fleet in a window. 0 is any number."),
});
