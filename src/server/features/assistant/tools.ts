/** What the model can look up. Each tool reads through the routes that it names, and no others. */
import { z } from "zod/v4";
import type { Client } from "../../../client/client.ts";
import type { api } from "../../../contract/api.ts";
import { CONVERGENCE } from "../../../contract/envoys.ts";
import { CONDITIONS } from "../../../contract/overview.ts";
import { traitPath } from "../../../contract/traits.ts";
import { MusterError } from "../../../lib/errors.ts";
import { findingAt, traitAt } from "../../../policy/trait_paths.ts";

export type RouteName = keyof typeof api;

export interface Tool {
  name: string;
  description: string;
  input: z.ZodObject;
  routes: RouteName[];
  read(api: Client, input: never): Promise<unknown>;
}

function tool<Shape extends z.ZodRawShape, Name extends RouteName>(
  name: string,
  { about, input, routes }: { about: string; input?: Shape; routes: Name[] },
  read: (api: Pick<Client, Name>, input: z.output<z.ZodObject<Shape>>) => Promise<unknown>,
): Tool {
  return { name, description: about, input: z.object(input ?? {}), routes, read };
}

const MOST_LIVE = 50;
const hostname = z.string();
const limit = z.int().min(1).max(50).default(10);
const where = z.array(z.string()).default([]).describe("Conditions such as os.family=debian");

export const TOOLS: readonly Tool[] = [
  tool("fleet_summary", {
    about: "Count the fleet's hosts by status and by condition, and list the tags in use.",
    routes: ["fleetSummary"],
  }, async (api) => ({ ...await api.fleetSummary(), hosts: undefined })),

  tool("find_envoys", {
    about: "Find hosts, the worst status first. `total` counts every match.",
    input: {
      q: z.string().optional().describe("Part of a hostname, address or tag, or a glob"),
      status: z.enum(CONVERGENCE).optional(),
      condition: z.enum(CONDITIONS).optional(),
      where,
      limit,
      offset: z.int().min(0).default(0),
    },
    routes: ["searchEnvoys"],
  }, async (api, input) => {
    const { envoys, total } = await api.searchEnvoys({ ...input, sort: "status" });
    return {
      total,
      envoys: envoys.map(({ hostname, status, drift, os, lastSeen, tags, problems }) => (
        { hostname, status, drift, os, lastSeen, tags, problems }
      )),
    };
  }),

  tool("get_envoy", {
    about: "Show one host: its status, and what its last runs changed or failed at, with errors.",
    input: { hostname, runs: z.int().min(1).max(10).default(3) },
    routes: ["getEnvoy", "listRuns"],
  }, async (api, { hostname: id, runs: limit }) => ({
    envoy: await api.getEnvoy({ id }),
    runs: (await api.listRuns({ id, limit })).runs.map((run) => ({
      status: run.status,
      trigger: run.trigger,
      finished_at: run.finished_at,
      resource_count: run.resources.length,
      // Failures first, so that they outlast any cut.
      eventful: run.resources.filter(({ action }) => action !== "noop")
        .sort((a, b) => Number(b.action === "failed") - Number(a.action === "failed")),
    })),
  })),

  tool("get_traits", {
    about: "Show what a host last reported about itself, or the part at a path such as os.",
    input: { hostname, path: traitPath.optional() },
    routes: ["getTraits"],
  }, async (api, { hostname, path }) => {
    const all = await api.getTraits({ hostname });
    return path ? { collected_at: all.collected_at, ...findingAt(all.traits, path) } : all;
  }),

  tool("count_trait", {
    about: "Count the fleet's hosts by the value of one trait, such as kernel.release or " +
      "packages.installed.openssl, with a few hostnames for each value.",
    input: { path: traitPath, where },
    routes: ["searchEnvoys", "getTraits", "getInventory"],
  }, async (api, { path, where }) => {
    // A whole group, of every host, would be too much to hold.
    for (const { hostname } of (await api.searchEnvoys({ where, sort: "run", limit: 5 })).envoys) {
      const sample = traitAt((await api.getTraits({ hostname })).traits, path) ?? "";
      const isGroup = typeof sample === "object" && !Array.isArray(sample);
      if (!isGroup && JSON.stringify(sample).length <= 1000) continue;
      throw new MusterError("invalid", `${path} is not one value. See its parts with get_traits`);
    }
    const { count, envoys } = await api.getInventory({ where, show: [path] });
    const groups = Map.groupBy(envoys, ({ traits }) => JSON.stringify(traits[path] ?? null));
    const values = [...groups.values()].sort((a, b) => b.length - a.length).map((own) => ({
      value: own[0]!.traits[path] ?? null,
      count: own.length,
      examples: own.slice(0, 5).map(({ hostname }) => hostname),
    }));
    return { hosts: count, distinct: values.length, values };
  }),

  tool("live_query", {
    about: `Have up to ${MOST_LIVE} hosts collect one trait afresh.`,
    input: { target: z.string().describe("A hostname, a glob, or tag:NAME"), path: traitPath },
    routes: ["matchTarget", "liveQuery"],
  }, async (api, { target, path }) => {
    const { length } = (await api.matchTarget({ target })).hostnames;
    if (length <= MOST_LIVE) return api.liveQuery({ target, traitPath: path });
    throw new MusterError("invalid", `that is ${length} hosts. Narrow it, or use count_trait`);
  }),

  tool("recent_runs", {
    about: "List the fleet's latest runs that changed something or failed.",
    input: { limit },
    routes: ["recentRuns"],
  }, (api, input) => api.recentRuns(input)),

  tool("config_status", {
    about: "Show the state of the configuration being served, and its latest publishes.",
    routes: ["configStatus", "listPublishes"],
  }, async (api) => ({ ...await api.configStatus(), ...await api.listPublishes({ limit: 5 }) })),

  tool("get_publish", {
    about: "Show one publish, with its diff.",
    input: { id: z.int() },
    routes: ["getPublish"],
  }, (api, { id }) => api.getPublish({ id: String(id) })),

  tool("trace_config", {
    about: "Explain which configcrates and vars a host gets and why, or who gets a configcrate.",
    input: { hostname: hostname.optional(), configcrate: z.string().optional() },
    routes: ["traceConfig"],
  }, async (api, input) => {
    const trace = await api.traceConfig(input);
    return "envoys" in trace ? { total: trace.envoys.length, ...trace } : trace;
  }),

  tool("list_tasks", {
    about: "List the latest commands and workflows that were run on hosts.",
    input: { limit },
    routes: ["listTasks", "listWorkflows"],
  }, async (api, input) => ({ ...await api.listTasks(input), ...await api.listWorkflows(input) })),

  tool("get_task", {
    about: "Show what a task printed, with hosts that answered alike together, failures first.",
    input: { id: z.string() },
    routes: ["groupTaskResults"],
  }, (api, { id }) => api.groupTaskResults({ id, limit: 10 })),

  tool("list_audit", {
    about: "List audit entries, newest first: who did what, and when.",
    input: {
      since: z.string().optional().describe("A duration such as 24h"),
      operator: z.string().optional(),
      type: z.string().optional().describe("Such as config_publish or task_run"),
      limit,
    },
    routes: ["listAudit"],
  }, async (api, input) => ({
    events: (await api.listAudit(input)).events
      .map(({ timestamp, event_type, operator, summary }) => (
        { timestamp, event_type, operator, summary }
      )),
  })),

  tool("compliance", {
    about: "Count each framework's controls by status, or list those that one does not satisfy.",
    input: { framework: z.string().optional().describe("A slug from the counts") },
    routes: ["listFrameworks", "getFramework"],
  }, async (api, { framework: slug }) => {
    if (!slug) return api.listFrameworks();
    const { title, counts, controls } = await api.getFramework({ slug });
    const not_satisfied = controls.filter(({ status }) => status === "not_satisfied")
      .map(({ id, title, host_counts, exceptions }) => (
        { id, title, hosts: host_counts.not_satisfied, examples: exceptions.slice(0, 2) }
      ));
    return { title, counts, not_satisfied };
  }),

  tool("risk", {
    about:
      "Show the fleet's risk scores and its riskiest hosts, or the factors of one host's score.",
    input: { hostname: hostname.optional() },
    routes: ["fleetRisk", "envoyRisk"],
  }, (api, { hostname: envoyID }) => envoyID ? api.envoyRisk({ envoyID }) : api.fleetRisk()),

  tool("server_health", {
    about: "Run the server's health checks.",
    routes: ["doctor"],
  }, (api) => api.doctor()),
];
