import { z } from "zod/v4";
import { hostnameGlob } from "../../../contract/fields.ts";
import { MESSAGE_CEILING } from "../../../contract/swarm_poolq.ts";
import { KIB, parseBytes } from "../../../lib/bytes.ts";
import {
  asText,
  byteSize,
  durationOfAtLeast,
  flag,
  integer,
  listOf,
  parsed,
  section,
} from "../../../lib/scalars.ts";

const pattern = asText(
  z.string().refine(
    (text) => hostnameGlob.safeParse(text.replace(/^-/, "")).success,
    "must be a glob over hostnames, with a - before it to deny",
  ),
);

/** Hostname globs. `true` is all, and `false` none. */
function gate(what: string): z.ZodType<string[], unknown> {
  return z.preprocess((value) => {
    const { data } = flag.safeParse(value);
    return data === undefined ? value : data ? ["*"] : [];
  }, listOf(pattern)).prefault([]).describe(what);
}

const rate = parsed("0, or a size of 64KiB or more, such as 10MiB", (typed) => {
  const bytes = parseBytes(typed);
  return bytes === 0 || bytes && bytes >= 64 * KIB ? bytes : undefined;
});

const TRASH = {
  trash_retention: durationOfAtLeast("1s").prefault("30d")
    .describe("How long a file that was replaced or deleted is kept."),
  trash_size: byteSize.prefault("1GiB")
    .describe("What one user's trash may hold on a host, besides what came in the last hour."),
};

export const swarmSettings = section({
  enabled: gate(
    "The hosts that may be in the swarm at all: `true`, or globs. The first that matches " +
      'decides, and one that starts with `-` denies: `["-db-*", "*"]`.',
  ),
  public_reads: flag.prefault(true).describe(
    "Whether anyone who reaches the API may read names, artifacts and topics. Otherwise that " +
      "takes `fleet.read`, or an envoy.",
  ),
  quota: byteSize.prefault("10GiB")
    .describe(
      "The most that an envoy's store holds, and the server's cache of relayed artifacts. An " +
        "envoy's gitback projects may take as much again.",
    ),
  bandwidth_limit: rate.prefault(0)
    .describe("What each envoy, and the server, may send in a second. 0 is no cap."),
  filecast: section({ enabled: gate("Which of those hosts get files from filecast.") }),
  puddle: section({
    enabled: gate("Where users may have a puddle, which posting and pushing need."),
  }),
  curator: section({
    enabled: gate("Where artifacts may be pushed and pulled."),
    retention: durationOfAtLeast("1s").prefault("90d")
      .describe("How long a version lasts that has no tag, and is not among the newest."),
    keep_versions: integer(1, 1000).prefault(10)
      .describe("How many of an artifact's newest versions last whatever their age."),
  }),
  poolq: section({
    enabled: gate("Where topics may be posted to and read."),
    retention: durationOfAtLeast("1s").prefault("7d").describe("How long a message lasts."),
    max_msg_bytes: integer(1, MESSAGE_CEILING).prefault(16_384).describe("The largest message."),
  }),
  gitback: section({
    enabled: gate("Where git projects may be used. Each such host keeps every swarm-wide one."),
  }),
  longdrawer: section({ enabled: gate("Where users' `~/longdrawer` is synced."), ...TRASH }),
  lockbox: section({ enabled: gate("Where users' encrypted `~/lockbox` is synced."), ...TRASH }),
});
