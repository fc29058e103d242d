import { api } from "../../../contract/api.ts";
import type { ResponseOf } from "../../../contract/route.ts";
import type { Message } from "../../../contract/swarm_poolq.ts";
import type { Clock } from "../../../lib/clock.ts";
import { SECOND } from "../../../lib/duration.ts";
import { MusterError } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import { clip, compareText } from "../../../lib/text.ts";
import type { Actor } from "../../platform/caller.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Feature } from "../../platform/feature.ts";
import { type Arrival, handle } from "../../platform/http/handler.ts";
import { jsonStream } from "../../platform/http/streams.ts";
import { keepPruned } from "../../platform/retention.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Substrate } from "../swarm/mod.ts";
import { takePage } from "./intake.ts";
import { poolqPages } from "./pages/mod.tsx";
import * as store from "./store.ts";

export { poolqMigrations } from "./store.ts";

interface Deps {
  db: Database;
  swarm: Substrate;
  settings: Pick<Settings, "swarm" | "database">;
  clock: Clock;
  log: Log;
}

const CACHE_MS = 30 * SECOND;
const SLICE = 50;

/** Keeps the catalogue of topics, orders posts from several envoys, and relays for readers. */
export function createPoolq(deps: Deps): Feature {
  const { db, swarm: { tickets }, settings: { swarm: { poolq } }, clock } = deps;
  let cached: { at: number; listing: ResponseOf<typeof api.listTopics> } | undefined;
  const listing = (): ResponseOf<typeof api.listTopics> => {
    if (cached && Math.abs(clock() - cached.at) < CACHE_MS) return cached.listing;
    const topics = store.topicIds(db).map((id) => store.summaryOf(db, store.headOf(db, id)!))
      .sort((a, b) => compareText(a.name, b.name));
    return (cached = { at: clock(), listing: { topics, blocked: store.blockedStrangers(db) } })
      .listing;
  };
  const headFor = (arrival: Arrival, reference: string): store.Head => {
    tickets.requireReader(arrival);
    const head = store.headOf(db, topicId(reference));
    if (head) return head;
    throw new MusterError("notFound", `there is no topic ${reference}`);
  };
  const range = (
    { topic, last }: store.Head,
    { from, to }: { from: number; to: number },
  ): Response => {
    const id = topic.topic_id;
    if (store.isBlocked(db, id)) {
      throw new MusterError("notFound", `the topic ${topic.name} is blocked`);
    }
    function* messages(): Generator<Message> {
      for (
        let next = from, slice;
        (slice = store.messagesOf(db, id, { from: next, to: to || last.seq, most: SLICE })).length >
          0;
      ) {
        yield* slice;
        next = slice.at(-1)!.seq + 1;
      }
    }
    return jsonStream({ topic, messages: messages() });
  };
  const block = (
    reference: string,
    by: Actor,
    reason: string | null,
  ): { topic_id: string; blocked: boolean } => {
    const topic_id = topicId(reference);
    db.write((tx) => {
      store.setBlock(tx, topic_id, reason === null ? null : { reason, by: by.name, at: clock() });
      const name = store.headOf(tx, topic_id)?.topic.name ?? topic_id;
      const event = reason === null ? "swarm.poolq.unblock" : "swarm.poolq.block";
      tx.audit(by, event, reason ? `${name}: ${reason}` : name, { topic_id, reason });
    });
    cached = undefined;
    return { topic_id, blocked: reason !== null };
  };

  return {
    pages: poolqPages,
    run: (signal) =>
      keepPruned(deps, {
        what: "poolq's messages",
        retention: poolq.retention,
        prune(tx, before): number {
          const pruned = store.pruneMessages(tx, before);
          if (pruned > 0) cached = undefined;
          return pruned;
        },
        signal,
      }),
    routes: [
      handle(api.listTopics, (context) => {
        tickets.requireReader(context);
        return listing();
      }),
      handle(
        api.topicHead,
        (context) => store.summaryOf(db, headFor(context, context.params.topic_id)),
      ),
      handle(
        api.topicRange,
        (context) => range(headFor(context, context.params.topic_id), context.query),
      ),
      handle(
        api.topicLog,
        (context) => range(headFor(context, context.params.topic_id), { from: 1, to: 0 }),
      ),
      handle(
        api.blockTopic,
        ({ params, query, caller }) => block(params.topic_id, caller, query.reason),
      ),
      handle(api.unblockTopic, ({ params, caller }) => block(params.topic_id, caller, null)),
      handle(api.appendToTopic, (context) => {
        tickets.envoyOf(context, "poolq");
        db.write((tx) =>
          takePage(tx, context.body, { maxBytes: poolq.max_msg_bytes, now: clock() })
        );
        cached = undefined;
        return {};
      }, tickets.admits),
    ],
  };
}

function topicId(reference: string): string {
  if (/^[0-9a-f]{64}$/i.test(reference)) return reference.toLowerCase();
  throw new MusterError(
    "invalid",
    `"topic_id" must be 64 hexadecimal digits: ${clip(reference, 80)}`,
  );
}
