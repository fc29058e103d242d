/** The spanner as operators see it. A bolt's `{id}` may also be its key or its hostname. */
import { z } from "zod/v4";
import { envoy } from "./envoys.ts";
import { pageLimit, pageOffset, queryFlag, time } from "./fields.ts";
import { route } from "./route.ts";
import { runReport } from "./runs.ts";
import { admission, boltPatterns, card, facts, givenKey } from "./spanner_roster.ts";

/** Each envoy is in one count. One that is converged by being corrected is relapsed or diverged. */
export const counts = z.object({
  envoy_count: z.int().min(0),
  converged: z.int().min(0),
  relapsed: z.int().min(0),
  diverged: z.int().min(0),
  degraded: z.int().min(0),
  failed: z.int().min(0),
  offline: z.int().min(0),
  no_data: z.int().min(0),
});
export type Counts = z.output<typeof counts>;

const compliance_percent = z.number().describe("Those whose last run converged. 100 with none.");

/** How far what is shown of a bolt can be relied on. */
const freshness = z.object({
  bolt_id: z.string(),
  stale: z.boolean().describe("It does not answer, and what is shown is the last that it said"),
  as_of: time.nullable().describe("Null if it has never answered"),
  age_seconds: z.int().nullable(),
  last_error: z.string(),
});
export type Freshness = z.output<typeof freshness>;

const boltStatus = freshness.extend({
  pubkey: z.string(),
  hostname: z.string(),
  address: z.string(),
  patterns: z.array(z.string()),
  self: z.boolean(),
  source: z.enum(["self", "multicast", "pull", "none"]).describe("How its counts last came"),
  latency_ms: z.number().nullable().describe("Of the last request that it answered"),
  config_version: z.int(),
  ...counts.shape,
  compliance_percent,
});
export type BoltStatus = z.output<typeof boltStatus>;

const spannerStatus = z.object({
  role: z.enum(["standalone", "spanner"]),
  membership: z.enum(["none", "live", "revoked"]).describe("This server's, in the roster"),
  spanner_id: z.string(),
  bolt_id: z.string(),
  fallback_admin: z.enum(["local", "fanout"]),
  bolts: z.array(boltStatus).describe("Every live bolt, whether it answers or not"),
  totals: counts.extend({ compliance_percent, stale_bolts: z.int() }),
  problems: z.array(z.string()),
});
export type SpannerStatus = z.output<typeof spannerStatus>;

const rosterRow = admission.extend({
  bolt_id: z.string(),
  status: z.enum(["live", "revoked"]),
  revoked_at: time.nullable(),
  address: z.string(),
  ca: z.string(),
  patterns: z.array(z.string()).describe("What it owns now"),
});
export type RosterRow = z.output<typeof rosterRow>;

const roster = z.object({ spanner_id: z.string(), roster: z.array(rosterRow) });

export const listedEnvoy = envoy.pick({
  id: true,
  hostname: true,
  ipAddress: true,
  lastSeen: true,
  agentVersion: true,
  connected: true,
  status: true,
  drift: true,
  tags: true,
}).extend({ move_serial: z.int().describe("Of its last move between bolts, or 0") });
export type ListedEnvoy = z.output<typeof listedEnvoy>;

const ownedEnvoy = listedEnvoy.extend({
  bolt_id: z.string(),
  stale: z.boolean(),
  moving: z.boolean().describe("It has left another bolt, and this one has yet to hear of that"),
});
export type OwnedEnvoy = z.output<typeof ownedEnvoy>;

const pageQuery = z.object({
  limit: pageLimit(500, 5000),
  offset: pageOffset,
});
const envoyPage = z.object({
  envoys: z.array(ownedEnvoy),
  total: z.int(),
  offset: z.int(),
  limit: z.int(),
  hasMore: z.boolean(),
  nextOffset: z.int(),
});

export const listedRun = runReport.pick({ id: true, status: true, trigger: true }).extend({
  envoy_id: z.string(),
  hostname: z.string(),
  received_at: time,
  changed: z.int().describe("How many resources"),
  failed: z.int(),
});
export type ListedRun = z.output<typeof listedRun>;

export const move = z.object({
  envoy_id: z.string(),
  hostname: z.string(),
  from_bolt_id: z.string(),
  to_bolt_id: z.string(),
  status: z.enum(["moved", "pending", "refused"])
    .describe("`pending` is decided, and is completed when the new bolt answers again"),
  connected: z.boolean().describe("If it was not, it follows when it comes back"),
  reason: z.string().describe("Why it is pending or refused, or a warning about one that moved"),
});
export type Move = z.output<typeof move>;

export const moves = z.object({ moves: z.array(move) });
export const pushed = z.object({ status: z.literal("requested"), count: z.int() });

const name = z.string().min(1).max(254);
const bundle = z.string().min(1).max(8192);
const to_bolt_id = name.optional().describe("Without it, each goes to the owner of its hostname");
const YEAR_SECONDS = 365 * 86_400;

export const spannerApi = {
  spannerStatus: route({
    method: "GET",
    path: "/api/v1/spanner/status",
    summary: "Show this server's role, and the counts of every bolt",
    access: "fleet.read",
    query: z.object({ cached: queryFlag.describe("Ask no bolt, even under `fanout`") }),
    response: spannerStatus,
  }),
  initSpanner: route({
    method: "POST",
    path: "/api/v1/spanner/init",
    summary: "Found a spanner, with this server as its first bolt",
    access: "admin",
    response: rosterRow,
  }),
  inviteBolt: route({
    method: "POST",
    path: "/api/v1/spanner/bolt/invite",
    summary: "Make a signed invite, which admits one bolt",
    access: "admin",
    body: z.strictObject({ ttl_seconds: z.int().min(1).max(YEAR_SECONDS).default(86_400) }),
    response: z.object({
      bundle: z.string(),
      spanner_id: z.string(),
      from_addr: z.string(),
      expires_at: time,
    }),
  }),
  admitBolt: route({
    method: "POST",
    path: "/api/v1/spanner/bolt/admit",
    summary: "For a joining server: spend an invite of this bolt, and get the roster",
    access: { admits: "invite" },
    body: z.object({
      joiner_pubkey: givenKey,
      hostname: admission.shape.hostname,
      pattern_claims: boltPatterns,
      bundle,
      card: card.optional().describe("Its id, address and CA, without which no bolt can reach it"),
    }),
    response: facts.extend({ row: admission }),
  }),
  joinSpanner: route({
    method: "POST",
    path: "/api/v1/spanner/bolt/join",
    summary: "Join the spanner that an invite is from",
    access: "admin",
    body: z.strictObject({ from_addr: z.string().min(1).max(300), bundle }),
    response: roster.extend({ bolt_id: z.string() }),
  }),
  spannerRoster: route({
    method: "GET",
    path: "/api/v1/spanner/roster",
    summary: "List every bolt that was ever admitted",
    access: "fleet.read",
    response: roster,
  }),
  spannerEnvoys: route({
    method: "GET",
    path: "/api/v1/spanner/envoys",
    summary: "List the envoys of every bolt, by hostname",
    access: "fleet.read",
    query: pageQuery.extend({ q: z.string().max(254).optional().describe("Part of a hostname") }),
    response: envoyPage.extend({ bolts: z.array(freshness) }),
  }),
  getBolt: route({
    method: "GET",
    path: "/api/v1/spanner/bolts/{id}",
    summary: "Ask one bolt for its counts",
    access: "fleet.read",
    response: boltStatus,
  }),
  boltEnvoys: route({
    method: "GET",
    path: "/api/v1/spanner/bolts/{id}/envoys",
    summary: "Ask one bolt for its envoys",
    access: "fleet.read",
    query: pageQuery,
    response: envoyPage.extend(freshness.shape),
  }),
  boltRuns: route({
    method: "GET",
    path: "/api/v1/spanner/bolts/{id}/runs",
    summary: "Ask one bolt for its latest runs",
    access: "fleet.read",
    query: z.object({ limit: pageLimit(20, 100) }),
    response: freshness.extend({ runs: z.array(listedRun) }),
  }),
  pushBolt: route({
    method: "POST",
    path: "/api/v1/spanner/bolts/{id}/push",
    summary: "Make a bolt's envoys, or one of them, converge now",
    access: "admin",
    body: z.strictObject({ envoy_id: name.optional() }),
    response: pushed.extend({ bolt_id: z.string() }),
  }),
  reassignEnvoy: route({
    method: "POST",
    path: "/api/v1/spanner/reassign",
    summary: "Move an envoy to another bolt. A refusal is a 409.",
    access: "admin",
    body: z.strictObject({ envoy_id: name, from_bolt_id: name, to_bolt_id: name }),
    response: move,
  }),
  drainBolt: route({
    method: "POST",
    path: "/api/v1/spanner/bolts/{id}/drain",
    summary: "Move every envoy off a bolt",
    access: "admin",
    body: z.strictObject({ to_bolt_id }),
    response: moves,
  }),
  removeBolt: route({
    method: "POST",
    path: "/api/v1/spanner/bolts/{id}/remove",
    summary: "Drain a bolt, and revoke it if no envoy is left",
    access: "admin",
    body: z.strictObject({
      to_bolt_id,
      force: z.boolean().default(false).describe("Revoke it without asking it, or moving anything"),
    }),
    response: moves.extend({ bolt_id: z.string() }),
  }),
};
