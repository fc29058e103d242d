/** What bolts ask of each other. */
import { z } from "zod/v4";
import { MIB } from "../lib/bytes.ts";
import { DRIFT } from "./drift.ts";
import { registration } from "./enrollment.ts";
import { pause } from "./envoys.ts";
import { hostname, queryFlag, sha256Hex, time } from "./fields.ts";
import { moveOrder } from "./moves.ts";
import { route } from "./route.ts";
import { runReport } from "./runs.ts";
import { storedDocument } from "./signed_document.ts";
import { counts, listedEnvoy, listedRun, moves, pushed } from "./spanner.ts";
import { facts, signature } from "./spanner_roster.ts";

/** Holds a bolt's signature over one request. */
export const BOLT_HEADER = "x-muster-bolt";

const signed = z.object({
  spanner_id: z.string(),
  pubkey: sha256Hex,
  generated_at: time,
  signature,
});

/** What changes often, and fits one datagram. */
export const counters = counts.extend({
  config_version: z.int(),
  roster: z.string().describe("A digest. A bolt that sees it change pulls."),
  stacks: z.object({
    project: z.string().describe("The start of its id"),
    history: z.string().describe("A digest. A bolt that has another fetches."),
    commit: z.string().describe(
      "The one being served. Empty for a version that is not shared yet.",
    ),
    problem: z.string(),
  }).nullable().default(null),
});
export type Counters = z.output<typeof counters>;

export const counterGossip = signed.extend({ counters });

export const fleetSnapshot = counterGossip.extend({
  envoys: z.array(listedEnvoy.extend({
    moving_to: sha256Hex.optional().describe("The bolt that owns it, and has yet to be told"),
  })),
  runs: z.array(listedRun),
});
export type FleetSnapshot = z.output<typeof fleetSnapshot>;

const applicant = z.object({ id: z.uuid(), hostname, public_key: sha256Hex });

/** All that goes with an envoy to its new bolt. */
const dossier = applicant.extend({
  serial: z.int(),
  orders: z.array(storedDocument).min(1).describe("Those that it has yet to follow, oldest first"),
  enrolled_at: z.int(),
  last_seen: z.int().nullable(),
  last_run_at: z.int().nullable(),
  state: z.object({
    ip: z.string(),
    agentVersion: z.string(),
    tags: z.array(z.string()),
    maintenanceUntil: z.number().nullable(),
    updateSerial: z.int(),
    pause: pause.nullable(),
    holderClaim: z.string().nullable(),
    lastRun: z.object({
      status: runReport.shape.status,
      drift: z.enum(DRIFT),
      policyHash: z.string(),
      inputsHash: z.string().optional(),
    }).nullable(),
  }),
  traits: z.object({
    hash: z.string(),
    collected_at: time,
    groups: z.record(z.string(), z.unknown()),
  }).nullable(),
});
export type Dossier = z.output<typeof dossier>;

const prospect = applicant.extend({
  secrets: z.array(z.string()).describe("The paths that its policy uses or watches"),
  matched: z.boolean(),
});
export type Prospect = z.output<typeof prospect>;

const refusal = z.object({ refusal: z.string() });
const verdict = z.union([refusal, z.object({ order: moveOrder, warning: z.string() })]);
export type Verdict = z.output<typeof verdict>;

const sentOn = z.object({
  hostname,
  csr: z.string().max(8192),
  ip: z.string().max(64),
  token: z.string().max(200).optional().describe("One that the first bolt does not know"),
  permit: z.object({ replace: z.boolean(), how: z.string().max(400) }).optional()
    .describe("Given if the first bolt has accepted a token or a network of its own"),
  hops: z.int().min(0),
});
export type Application = z.output<typeof sentOn>;

const enrolled = registration.extend({ repeated: z.boolean() });
export type Enrolled = z.output<typeof enrolled>;

const bolt = { access: { admits: "bolt signature" } } as const;
const boltOrReader = { access: { admits: "bolt signature", or: "fleet.read" } } as const;
const actor = z.string().max(300).describe("The admin who asked for it at the calling bolt");

export const exchangeApi = {
  rosterSnapshot: route({
    method: "GET",
    path: "/api/v1/spanner/snapshot",
    summary: "Give the roster and the consumed tokens, signed",
    ...boltOrReader,
    response: signed.extend(facts.shape),
  }),
  fleetSnapshot: route({
    method: "GET",
    path: "/api/v1/spanner/fleet-snapshot",
    summary: "Give this bolt's counters, envoys and latest runs, signed",
    ...boltOrReader,
    query: z.object({ counters_only: queryFlag }),
    response: fleetSnapshot,
  }),
  tellBolt: route({
    method: "POST",
    path: "/api/v1/spanner/exchange/news",
    summary: "For a bolt: take its roster and its counters, which have changed",
    ...bolt,
    body: facts.extend({
      datagram: z.string().max(4096).describe("Its counters, as it multicasts them"),
      pull: z.boolean().describe("Its list of envoys has changed too"),
      takers: z.array(sha256Hex).default([]).describe("The bolts that it has given envoys to"),
    }),
    bodyLimit: 16 * MIB,
    response: z.object({}),
  }),
  pushOwnEnvoys: route({
    method: "POST",
    path: "/api/v1/spanner/exchange/push",
    summary: "For a bolt: make envoys of this one converge now",
    ...bolt,
    body: z.object({ actor, envoy_id: z.string().optional() }),
    response: pushed,
  }),
  sendOwnEnvoys: route({
    method: "POST",
    path: "/api/v1/spanner/exchange/send",
    summary: "For a bolt: move one envoy of this one, or all, and perhaps leave the spanner",
    ...bolt,
    body: z.object({
      actor,
      envoy_id: z.string().optional(),
      to: sha256Hex.optional(),
      leave: z.boolean(),
    }),
    response: moves,
  }),
  vetEnvoys: route({
    method: "POST",
    path: "/api/v1/spanner/exchange/vet",
    summary: "For a bolt: say which envoys this one would take, and certify their keys",
    ...bolt,
    body: z.object({ envoys: z.array(prospect) }),
    bodyLimit: 16 * MIB,
    response: z.object({ verdicts: z.array(verdict) }),
  }),
  takeEnvoys: route({
    method: "POST",
    path: "/api/v1/spanner/exchange/take",
    summary: "For a bolt: take envoys that it has given up. Asking again gets the same answer.",
    ...bolt,
    body: z.object({ envoys: z.array(dossier) }),
    bodyLimit: 16 * MIB,
    response: z.object({ refusals: z.array(z.string().nullable()) }),
  }),
  holdsHostname: route({
    method: "GET",
    path: "/api/v1/spanner/exchange/holds/{hostname}",
    summary: "For a bolt: say whether an envoy of this one has a hostname",
    ...bolt,
    response: z.object({ held: z.boolean() }),
  }),
  enrolForBolt: route({
    method: "POST",
    path: "/api/v1/spanner/exchange/enrol",
    summary: "For a bolt: enrol a host that came to it",
    ...bolt,
    body: sentOn,
    response: enrolled,
  }),
};
