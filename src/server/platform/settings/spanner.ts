import { isIPv4 } from "node:net";
import { z } from "zod/v4";
import { boltPattern, MOST_PATTERNS, spannerName } from "../../../contract/spanner_roster.ts";
import {
  asText,
  choice,
  durationOfAtLeast,
  flag,
  integer,
  listOf,
  nonEmptyText,
  parsed,
  section,
} from "../../../lib/scalars.ts";
import { isMap } from "../../../lib/values.ts";

const RETIRED_MODES = ["founder", "joiner", "hub", "spoke"];
const RETIRED_KEY = /^(hubs?|spokes?)(_|$)|^(bolts|role)$/;
const INSTEAD =
  'Every bolt has "mode: spanner", and then runs "muster spanner init" or "muster spanner bolt join"';

const current = section({
  mode: choice(["standalone", "spanner"]).prefault("standalone")
    .describe("`spanner` lets this server found or join a spanner."),
  spanner_id: asText(spannerName).optional()
    .describe("The spanner's name, the same on every bolt. Required in spanner mode."),
  bolt_id: asText(spannerName).optional()
    .describe("This bolt's name. Default: the first 12 digits of its key."),
  patterns: listOf(asText(boltPattern))
    .refine((list) => list.length <= MOST_PATTERNS, `may have at most ${MOST_PATTERNS} items`)
    .prefault([]).describe(
      "Globs of the hostnames that enrol here, which no other bolt's may overlap. " +
        "Required in spanner mode.",
    ),
  transport: section({
    multicast: flag.prefault(true).describe("Whether counters are sent and heard by multicast."),
    multicast_group: parsed(
      "an IPv4 multicast address, such as 224.0.0.45",
      (text) => isIPv4(text) && /^(22[4-9]|23\d)\./.test(text) ? text : undefined,
    ).prefault("224.0.0.45").describe("Where counters are sent."),
    multicast_port: integer(1, 65535).prefault(1534).describe("Its UDP port."),
  }),
  snapshot: section({
    tier1_interval: durationOfAtLeast("100ms").prefault("30s")
      .describe("How often counters are multicast, and a bolt that failed is asked again."),
    tier2_interval: durationOfAtLeast("100ms").prefault("5m")
      .describe("How often each other bolt's roster and envoys are pulled."),
  }),
  fallback_admin: choice(["local", "fanout"]).prefault("local").describe(
    "`local` answers fleet-wide reads from what gossip has brought. `fanout` asks every bolt.",
  ),
  ops_puddle_dir: nonEmptyText.prefault("ops-puddle").describe("The ops-puddle's folder."),
});

/** Says what took the place of a retired mode or key, where "unknown" would not. */
export const spannerSettings = z.preprocess((value, context) => {
  if (!isMap(value)) return value;
  const kept = Object.entries(value).filter(([key, item]) => {
    const retired = key === "mode" ? RETIRED_MODES.includes(String(item)) : RETIRED_KEY.test(key);
    const what = key === "mode" ? `may no longer be ${item}` : "is retired, with hubs and spokes";
    if (retired) context.addIssue({ code: "custom", path: [key], message: `${what}. ${INSTEAD}` });
    return !retired;
  });
  return Object.fromEntries(kept);
}, current);

export function checkSpanner(
  { spanner, license }: { spanner: z.output<typeof current>; license: { mode: string } },
  context: z.RefinementCtx,
): void {
  const refuse = (path: string[], message: string): void =>
    context.addIssue({ code: "custom", path, message });
  if (spanner.mode === "spanner") {
    if (!spanner.spanner_id) refuse(["spanner", "spanner_id"], "is required");
    if (spanner.patterns.length === 0) refuse(["spanner", "patterns"], "must not be empty");
  } else if (license.mode === "aggregate") {
    refuse(["license", "mode"], "can be aggregate only in a spanner");
  }
}
