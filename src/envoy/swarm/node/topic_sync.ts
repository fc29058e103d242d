/** Brings a node's log of a topic level with its peers', and the server's level with its own. */
import type { Peer } from "../../../contract/swarm.ts";
import { type Page, page as pageSchema, type TopicSummary } from "../../../contract/swarm_poolq.ts";
import { SECOND } from "../../../lib/duration.ts";
import { hasStatus, MusterError, STATUS } from "../../../lib/errors.ts";
import { verifyPage } from "../../../swarm/messages.ts";
import { shuffled } from "../../../swarm/shuffled.ts";
import { forPeers } from "../verbs.ts";
import type { Parts } from "./parts.ts";
import type { TopicLog } from "./topic_log.ts";

const ANSWER_MS = 10 * SECOND;
const PAGE = 200;
/** How many peers are asked for a topic whose home cannot be reached. */
const MOST_STRANGERS = 16;

/** Gives the server's summary: `null` if it has none, and nothing if it is away. */
export async function catchUp(
  parts: Parts,
  log: TopicLog,
): Promise<TopicSummary | null | undefined> {
  const { server, peers } = parts;
  const summary = await server.askIfThere((api, signal) =>
    api.topicHead({ topic_id: log.id, signal })
  )
    .catch((error) => hasStatus(error, STATUS.notFound) ? null : Promise.reject(error));
  // What was posted here is settled with the server first, by `share`.
  if (log.unsent > 0) return summary;
  const last = log.head?.last;
  if (last && last.seq === summary?.head_seq) {
    if (last.msg_id === summary.head_msg_id) return summary;
    log.abandon();
  }
  const behind = (): boolean => (log.head?.last.seq ?? 0) < (summary?.head_seq ?? Infinity);
  const fromPeer = (peer: Peer) => (from: number): Promise<Page> =>
    peers.line(peer).call(forPeers.page, { id: log.id, from }, { timeoutMs: ANSWER_MS });
  const fromServer = async (from: number): Promise<Page> => {
    const start = Math.max(from, summary!.first_seq);
    const range = { topic_id: log.id, from: start, to: start + PAGE - 1 };
    return pageSchema.parse(
      await server.ask((api, signal) => api.topicRange({ ...range, signal })),
    );
  };

  const [home] = peers.among([summary?.head_envoy_id ?? last?.envoy_id ?? ""]);
  const reachedHome = home && await follow(parts, log, fromPeer(home), { trusted: true });
  if (summary && behind()) await follow(parts, log, fromServer, { trusted: true });
  if (summary ? behind() : !reachedHome && summary === undefined) {
    const strangers = shuffled(peers.all()).slice(0, MOST_STRANGERS);
    const from = (log.head?.last.seq ?? 0) + 1;
    const ahead = await Promise.any(strangers.map(async (peer) => {
      if ((await fromPeer(peer)(from)).messages.length === 0) throw new Error("it has no more");
      return peer;
    })).catch(() => undefined);
    if (ahead) await follow(parts, log, fromPeer(ahead), { trusted: false });
  }
  return summary;
}

/**
 * Takes all that a source has, and says whether it answered. Only the topic's home and the server
 * are `trusted` to say that messages have aged out, or that our copy has parted from theirs.
 */
async function follow(
  parts: Parts,
  log: TopicLog,
  source: (from: number) => Promise<Page>,
  { trusted }: { trusted: boolean },
): Promise<boolean> {
  for (let restarted = false;;) {
    const last = log.head?.last;
    try {
      const page = await source((last?.seq ?? 0) + 1);
      const opening = page.messages[0];
      if (!opening) return true;
      const skips = last && trusted && opening.seq > last.seq + 1;
      verifyPage(page, log.id, skips ? undefined : last);
      log.append(page.topic, page.messages, { shared: true });
    } catch (error) {
      if (hasStatus(error, STATUS.forbidden)) parts.log.warn("refused messages", { error });
      if (!trusted || restarted || !hasStatus(error, STATUS.conflict)) return false;
      restarted = true;
      log.abandon();
    }
  }
}

/**
 * Sends the server what it lacks. Messages that another envoy's came before are set aside, and so
 * are those from the first that it will never take.
 */
export async function share(parts: Parts, log: TopicLog): Promise<void> {
  const { server, log: journal } = parts;
  for (let looked = false, refused = Infinity; log.unsent > 0;) {
    const { first, shared } = log.head!;
    const { topic, messages: all } = log.page(shared + 1)!;
    if (all.length === 0) return;
    const messages = all.filter(({ seq }) => seq < refused);
    if (messages.length > 0) {
      const oldest = messages[0]!.seq === first;
      try {
        await server.ask((api, signal) => api.appendToTopic({ topic, messages, oldest, signal }));
        log.markShared(messages.at(-1)!.seq);
        continue;
      } catch (error) {
        const { head_seq: theirs, refused_seq } = error instanceof MusterError ? error.fields : {};
        if (typeof refused_seq === "number" && refused_seq < refused) {
          journal.warn("the server refuses a message", { topic: log.id, seq: refused_seq, error });
          refused = refused_seq;
          continue;
        }
        if (!hasStatus(error, STATUS.conflict)) throw error;
        // A server that has been restored may just be further behind than we thought.
        if (!looked && typeof theirs === "number" && theirs < shared) {
          looked = true;
          log.markShared(theirs);
          continue;
        }
      }
    }
    journal.warn("set aside messages", { topic: log.id, count: log.unsent });
    log.abandon();
    await catchUp(parts, log);
  }
}
