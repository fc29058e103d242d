/** How a topic's messages are signed and linked, and how anyone checks them. */
import { Buffer } from "node:buffer";
import type { Message, Page, Topic } from "../contract/swarm_poolq.ts";
import { formatBytes } from "../lib/bytes.ts";
import { sha256 } from "../lib/digest.ts";
import { MusterError } from "../lib/errors.ts";
import { continues, idOf, lineage, signedBy, type Statement, statement } from "./identity.ts";

/** What must be known of a message to check the next. */
export type Mark = Pick<Message, "seq" | "msg_id" | "signer">;

export function messageId(topicId: string, message: Omit<Message, "msg_id" | "signature">): string {
  const { seq, prev, posted_at, envoy_id, signer, body } = message;
  return sha256(JSON.stringify([topicId, seq, prev, posted_at, envoy_id, signer, body]));
}

export function messageStatement(id: string): Statement {
  return statement("message", id);
}

export function requireSize(body: string, limit: number, fields?: Record<string, unknown>): void {
  const size = Buffer.byteLength(body);
  if (size <= limit) return;
  const message = `the message has ${size} bytes, and may have at most ${formatBytes(limit)}`;
  throw new MusterError("tooLarge", message, {
    hint: "The limit is swarm.poolq.max_msg_bytes.",
    fields,
  });
}

/**
 * Throws a 403 unless every message is the founder's and follows the one before it. `after` is the
 * last that is held: a first message that should follow it and does not is a 409.
 */
export function verifyPage({ topic, messages }: Page, id: string, after?: Mark): void {
  const forged = (what: string): MusterError =>
    new MusterError("forbidden", `${what} is not signed by the topic's founder`);
  const keys = lineage(topic.chain.at(-1)?.to ?? topic.founder, topic.chain);
  const own = keys?.[0] === topic.founder && idOf(topic.founder, topic.name) === id;
  if (!own || topic.topic_id !== id) throw forged(`the topic ${topic.name}`);
  let previous = after;
  for (const message of messages) {
    const { seq, msg_id, prev, signer, signature } = message;
    const genuine = keys.includes(signer) && msg_id === messageId(id, message) &&
      signedBy(signer, messageStatement(msg_id), signature);
    if (!genuine || (seq === 1) !== (prev === null)) throw forged(`message ${seq}`);
    const follows = !previous || seq === previous.seq + 1 && prev === previous.msg_id;
    if (!follows) {
      const status = previous === after ? "conflict" : "forbidden";
      throw new MusterError(status, `message ${seq} does not follow message ${previous!.seq}`);
    }
    if (previous && keys.indexOf(signer) < keys.indexOf(previous.signer)) {
      throw new MusterError("forbidden", `message ${seq} is signed by a key that has been retired`);
    }
    previous = message;
  }
}

/** Of two views of one topic, the one that knows of more rekeys. Throws if they have parted. */
export function laterOf(held: Topic | undefined, offered: Topic): Topic {
  if (!held || continues(offered.chain, held.chain)) return offered;
  if (continues(held.chain, offered.chain)) return held;
  throw new MusterError("forbidden", `the founder of ${held.name} has been rekeyed in two ways`);
}
