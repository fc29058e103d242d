/** Poolq: ordered logs of signed messages, each written by one puddle. */
import { z } from "zod/v4";
import { KIB, MIB } from "../lib/bytes.ts";
import { queryInteger, sha256Hex, time } from "./fields.ts";
import { route } from "./route.ts";
import { BY_TICKET } from "./swarm.ts";
import { keyChain, publicKey, signature } from "./swarm_puddle.ts";

export const MESSAGE_CEILING = 64 * KIB;
/** A topic that retains this many takes no more until some have aged out. */
export const MOST_MESSAGES = 100_000;

export const topicName = z.string().regex(
  /^(?![0-9a-fA-F]{64}$)[\w.-]{1,64}$/,
  "must be 1 to 64 letters, digits, dots, hyphens or underscores, and not an id",
);

export const topic = z.object({
  topic_id: sha256Hex,
  name: topicName,
  founder: publicKey,
  chain: keyChain,
});
export type Topic = z.output<typeof topic>;

export const message = z.object({
  seq: z.int().min(1),
  msg_id: sha256Hex,
  prev: sha256Hex.nullable().describe("The `msg_id` before it"),
  posted_at: time,
  envoy_id: z.string().max(64).describe("Where it was posted"),
  signer: publicKey,
  body: z.string().max(MESSAGE_CEILING),
  signature,
});
export type Message = z.output<typeof message>;

export const topicSummary = topic.extend({
  head_seq: z.int(),
  head_msg_id: z.string(),
  head_envoy_id: z.string(),
  first_seq: z.int().describe("The oldest that is retained, or one past the head"),
  message_count: z.int(),
  first_posted_at: time.nullable(),
  last_posted_at: time,
  blocked: z.boolean(),
});
export type TopicSummary = z.output<typeof topicSummary>;

export const page = z.object({ topic, messages: z.array(message) });
export type Page = z.output<typeof page>;

const seq = queryInteger.pipe(z.int().min(0));
const blockState = z.object({ topic_id: z.string(), blocked: z.boolean() });
const BASE = "/api/v1/swarm/poolq";

export const poolqApi = {
  listTopics: route({
    method: "GET",
    path: `${BASE}/topics`,
    summary: "List the topics, and the blocked ids that no topic has",
    access: "public",
    response: z.object({ topics: z.array(topicSummary), blocked: z.array(z.string()) }),
  }),
  topicHead: route({
    method: "GET",
    path: `${BASE}/topic/{topic_id}/head`,
    summary: "Summarise a topic, also one that is blocked",
    access: "public",
    response: topicSummary,
  }),
  topicRange: route({
    method: "GET",
    path: `${BASE}/topic/{topic_id}/range`,
    summary: "Give a topic's messages between two numbers",
    access: "public",
    query: z.object({ from: seq.default(1), to: seq.default(0).describe("0 is the head") }),
    response: page,
  }),
  topicLog: route({
    method: "GET",
    path: `${BASE}/topic/{topic_id}/log`,
    summary: "Give all of a topic's retained messages",
    access: "public",
    response: page,
  }),
  blockTopic: route({
    method: "POST",
    path: `${BASE}/block/{topic_id}`,
    summary: "Stop the server from relaying a topic",
    access: "admin",
    query: z.object({ reason: z.string().max(1000).default("") }),
    response: blockState,
  }),
  unblockTopic: route({
    method: "POST",
    path: `${BASE}/unblock/{topic_id}`,
    summary: "Lift a block",
    access: "admin",
    response: blockState,
  }),
  appendToTopic: route({
    method: "POST",
    path: "/api/v1/swarm/node/topics",
    summary: "For envoys: add messages to a topic. A 409 means that others came first.",
    access: BY_TICKET,
    body: page.extend({
      oldest: z.boolean().describe("Whether the envoy retains nothing before these"),
    }),
    bodyLimit: 4 * MIB,
    response: z.object({}),
  }),
};
