import { readdirSync } from "node:fs";
import {
  type Message,
  MOST_MESSAGES,
  type Page,
  type Topic,
} from "../../../contract/swarm_poolq.ts";
import { MINUTE, SECOND } from "../../../lib/duration.ts";
import { hasStatus, MusterError, STATUS, unlessMissing } from "../../../lib/errors.ts";
import { SerialQueue } from "../../../lib/serial_queue.ts";
import { untilAborted } from "../../../lib/shutdown.ts";
import { settlesWithin } from "../../../lib/timers.ts";
import { idOf } from "../../../swarm/identity.ts";
import { requireSize, verifyPage } from "../../../swarm/messages.ts";
import type { Asker } from "../../../swarm/rpc.ts";
import { type Caller, forPeers, forPoolq } from "../verbs.ts";
import { type Parts, requireGrant, requireOpen } from "./parts.ts";
import type { Puddles } from "./puddle.ts";
import { isAway } from "./server_line.ts";
import { TopicLog } from "./topic_log.ts";
import { catchUp, share } from "./topic_sync.ts";

/** How long a poster may hold a topic's lock while they sign. */
const TURN_MS = 30 * SECOND;
const CLOCK_MS = 5 * MINUTE;

type Draft = { topic: Topic; message: Message };

interface OpenTopic {
  log: TopicLog;
  lock: SerialQueue;
  /** How many hold the lock, or wait for it. */
  users: number;
}

/** Numbers and keeps what local users post, and fetches what they read. */
export class Poolq {
  readonly #folder: string;
  readonly #topics = new Map<string, OpenTopic>();
  readonly #turns = new WeakMap<object, (draft: Draft) => Promise<void>>();

  constructor(private readonly parts: Parts, puddles: Puddles) {
    const { local, remote, server } = parts;
    this.#folder = `${parts.folder}/topics`;
    for (const id of unlessMissing(() => readdirSync(this.#folder)) ?? []) this.#topic(id);
    const pageOf = ({ id, from }: { id: string; from: number }): Page => {
      requireOpen(parts, "poolq");
      return this.#topics.get(id)?.log.page(from) ?? noTopic(id);
    };

    local.on(forPoolq.begin, async ({ name }, asker) => {
      requireGrant(parts, asker, "poolq");
      const last = (await this.#takeTurn(idOf(puddles.founderFor(asker), name), asker)).head?.last;
      const maxBytes = parts.orders().poolq.maxMessageBytes;
      return { seq: (last?.seq ?? 0) + 1, prev: last?.msg_id ?? null, maxBytes };
    });
    local.on(forPoolq.commit, async (draft, asker) => {
      const commit = this.#turns.get(asker);
      if (!commit) throw new MusterError("conflict", "the turn to post has passed");
      await commit(draft);
      return {};
    });
    local.on(forPoolq.topics, async () => {
      requireOpen(parts, "poolq");
      const listed = await server.askIfThere((api, signal) => api.listTopics({ signal }));
      return { topics: listed?.topics ?? this.#logs().flatMap((log) => log.summary() ?? []) };
    });
    local.on(forPoolq.head, ({ id }) => {
      requireOpen(parts, "poolq");
      return this.#locked(id, async (log) => {
        const theirs = await catchUp(parts, log);
        const summary = log.summary() ?? theirs;
        return { ...summary ?? noTopic(id), blocked: theirs?.blocked ?? false };
      });
    });
    local.on(forPoolq.page, pageOf);
    remote.on(forPeers.page, pageOf);
    local.on(forPoolq.status, () => {
      requireOpen(parts, "poolq");
      const topics = this.#logs().flatMap(({ id, head, unsent, setAside }) =>
        unsent + setAside > 0
          ? { topic_id: id, name: head?.topic.name ?? "", unsent, set_aside: setAside }
          : []
      );
      return { topics };
    });
  }

  /** Sends the server what was posted while it was away. */
  async shareAll(): Promise<void> {
    for (const log of this.#logs()) {
      if (log.unsent === 0) continue;
      await this.#locked(log.id, (own) => share(this.parts, own)).catch((error) => {
        if (isAway(error)) throw error;
        this.parts.log.warn("the server refuses a topic's messages", { topic: log.id, error });
      });
    }
  }

  prune(): void {
    const before = Date.now() - this.parts.orders().poolq.retentionMs;
    for (const id of this.#topics.keys()) {
      this.#locked(id, (log) => Promise.try(() => log.prune(before)))
        .catch((error) => this.parts.log.warn("could not prune a topic", { error }));
    }
  }

  #logs(): TopicLog[] {
    return [...this.#topics.values()].map(({ log }) => log);
  }

  #topic(id: string): OpenTopic {
    const known = this.#topics.get(id) ??
      { log: new TopicLog(this.#folder, id), lock: new SerialQueue(), users: 0 };
    this.#topics.set(id, known);
    return known;
  }

  /**
   * Anyone may ask after any id, so an empty log is forgotten. That waits for its last user, since
   * a second log of the same topic would write over the first one's messages.
   */
  async #locked<T>(id: string, job: (log: TopicLog) => Promise<T>): Promise<T> {
    const topic = this.#topic(id);
    const { log, lock } = topic;
    topic.users++;
    try {
      return await lock.run(() => job(log));
    } finally {
      if (--topic.users === 0 && !log.head && log.setAside === 0) this.#topics.delete(id);
    }
  }

  /** Resolves once the asker holds the lock. It is let go after their commit, or without one. */
  #takeTurn(id: string, asker: Asker<Caller>): Promise<TopicLog> {
    const granted = Promise.withResolvers<TopicLog>();
    this.#locked(id, async (log) => {
      await this.#prepare(log);
      const drafted = Promise.withResolvers<void>();
      let committed: Promise<void> | undefined;
      this.#turns.set(asker, (draft) => {
        this.#turns.delete(asker);
        drafted.resolve();
        return committed = this.#commit(log, draft);
      });
      granted.resolve(log);
      await settlesWithin(Promise.race([drafted.promise, untilAborted(asker.closed)]), TURN_MS);
      this.#turns.delete(asker);
      await committed;
    }).catch(granted.reject);
    return granted.promise;
  }

  /** With the server away, only the envoy that posted last can know the next number. */
  async #prepare(log: TopicLog): Promise<void> {
    const { envoyId } = this.parts;
    if (log.head?.last.envoy_id !== envoyId) {
      const theirs = await catchUp(this.parts, log);
      if (theirs) log.skipTo(theirs);
      if (theirs === undefined && log.head && log.head.last.envoy_id !== envoyId) {
        const message = "the last message was posted on another envoy, and the server is away";
        throw new MusterError("unavailable", message, {
          hint: "Post there, or wait for the server.",
        });
      }
    }
    if ((log.summary()?.message_count ?? 0) < MOST_MESSAGES) return;
    throw new MusterError(
      "overloaded",
      `the topic retains ${MOST_MESSAGES} messages, which is the limit`,
    );
  }

  async #commit(log: TopicLog, { topic, message }: Draft): Promise<void> {
    const { server, orders, envoyId } = this.parts;
    const page = { topic, messages: [message] };
    const inOrder = message.seq === (log.head?.last.seq ?? 0) + 1 && message.envoy_id === envoyId;
    if (!inOrder || Math.abs(Date.parse(message.posted_at) - Date.now()) > CLOCK_MS) {
      throw new MusterError("invalid", "the message is not the next of this envoy, at this time");
    }
    requireSize(message.body, orders().poolq.maxMessageBytes);
    verifyPage(page, log.id, log.head?.last);
    const oldest = (log.summary()?.message_count ?? 0) === 0;
    let shared = false;
    try {
      shared = log.unsent === 0 &&
        Boolean(
          await server.askIfThere((api, signal) => api.appendToTopic({ ...page, oldest, signal })),
        );
    } catch (error) {
      if (!hasStatus(error, STATUS.conflict)) throw error;
      // A server that is behind us gets the message later, with those that it lacks.
      if (Number(error.fields.head_seq) >= message.seq - 1) {
        const theirs = await catchUp(this.parts, log);
        if (theirs) log.skipTo(theirs);
        throw error;
      }
    }
    log.append(topic, [message], { shared });
  }
}

function noTopic(id: string): never {
  throw new MusterError("notFound", `no topic ${id} can be found`);
}
