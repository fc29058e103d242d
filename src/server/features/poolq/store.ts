import type { Message, Topic, TopicSummary } from "../../../contract/swarm_poolq.ts";
import type { Mark } from "../../../swarm/messages.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Migrations } from "../../platform/database/migrations.ts";

export const poolqMigrations: Migrations = {
  owner: "poolq",
  steps: [
    `CREATE TABLE poolq_topics (
       id TEXT PRIMARY KEY,
       topic TEXT NOT NULL,
       last TEXT NOT NULL
     ) STRICT;
     CREATE TABLE poolq_messages (
       topic_id TEXT NOT NULL REFERENCES poolq_topics,
       seq INTEGER NOT NULL,
       -- It never falls along a topic, so retention takes only from the start.
       aged_from INTEGER NOT NULL,
       message TEXT NOT NULL,
       PRIMARY KEY (topic_id, seq)
     ) STRICT;
     CREATE INDEX poolq_messages_by_age ON poolq_messages (aged_from, seq);
     CREATE TABLE poolq_blocked_topics (
       topic_id TEXT PRIMARY KEY,
       reason TEXT NOT NULL,
       blocked_by TEXT NOT NULL,
       blocked_at INTEGER NOT NULL
     ) STRICT;`,
  ],
};

/** A topic, with its last message's facts, which outlast retention. */
export interface Head {
  topic: Topic;
  last: Mark & Pick<Message, "posted_at" | "envoy_id">;
}

export function headOf(db: Reader, id: string): Head | undefined {
  const row = db.get<{ topic: string; last: string }>(
    "SELECT * FROM poolq_topics WHERE id = ?",
    id,
  );
  return row && { topic: JSON.parse(row.topic), last: JSON.parse(row.last) };
}

export function topicIds(db: Reader): string[] {
  return db.all<{ id: string }>("SELECT id FROM poolq_topics").map(({ id }) => id);
}

export function summaryOf(db: Reader, { topic, last }: Head): TopicSummary {
  const [first] = messagesOf(db, topic.topic_id, { from: 1, to: last.seq, most: 1 });
  const first_seq = first?.seq ?? last.seq + 1;
  return {
    ...topic,
    head_seq: last.seq,
    head_msg_id: last.msg_id,
    head_envoy_id: last.envoy_id,
    first_seq,
    message_count: last.seq - first_seq + 1,
    first_posted_at: first?.posted_at ?? null,
    last_posted_at: last.posted_at,
    blocked: isBlocked(db, topic.topic_id),
  };
}

export function messagesOf(
  db: Reader,
  id: string,
  { from, to, most }: { from: number; to: number; most: number },
): Message[] {
  return db.all<{ message: string }>(
    "SELECT message FROM poolq_messages WHERE topic_id = ? AND seq BETWEEN ? AND ? ORDER BY seq LIMIT ?",
    ...[id, from, to, most],
  ).map(({ message }) => JSON.parse(message));
}

/** After a gap, what came before it is dropped. */
export function append(
  tx: Tx,
  { topic, messages }: { topic: Topic; messages: Message[] },
  now: number,
): void {
  const id = topic.topic_id;
  const { seq, msg_id, signer, posted_at, envoy_id } = messages.at(-1)!;
  const last = JSON.stringify({ seq, msg_id, signer, posted_at, envoy_id });
  tx.run(
    "INSERT INTO poolq_topics VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET topic = ?2, last = ?3",
    ...[id, JSON.stringify(topic), last],
  );
  const before = "SELECT aged_from FROM poolq_messages WHERE topic_id = ? AND seq = ?";
  let age = tx.get<{ aged_from: number }>(before, id, messages[0]!.seq - 1)?.aged_from;
  if (age === undefined) tx.run("DELETE FROM poolq_messages WHERE topic_id = ?", id);
  for (const message of messages) {
    age = Math.max(age ?? 0, Math.min(now, Date.parse(message.posted_at)));
    const row = [id, message.seq, age, JSON.stringify(message)];
    tx.run("INSERT INTO poolq_messages VALUES (?, ?, ?, ?)", ...row);
  }
}

export function pruneMessages(tx: Tx, before: number): number {
  return tx.run(
    `DELETE FROM poolq_messages WHERE rowid IN
       (SELECT rowid FROM poolq_messages WHERE aged_from < ? ORDER BY aged_from, seq LIMIT 200)`,
    before,
  );
}

export function isBlocked(db: Reader, id: string): boolean {
  return db.get("SELECT 1 FROM poolq_blocked_topics WHERE topic_id = ?", id) !== undefined;
}

/** The blocked ids that no topic has. */
export function blockedStrangers(db: Reader): string[] {
  return db.all<{ topic_id: string }>(
    "SELECT topic_id FROM poolq_blocked_topics WHERE topic_id NOT IN (SELECT id FROM poolq_topics)",
  ).map(({ topic_id }) => topic_id);
}

export function setBlock(
  tx: Tx,
  id: string,
  block: { reason: string; by: string; at: number } | null,
): void {
  tx.run("DELETE FROM poolq_blocked_topics WHERE topic_id = ?", id);
  if (block) {
    tx.run(
      "INSERT INTO poolq_blocked_topics VALUES (?, ?, ?, ?)",
      id,
      block.reason,
      block.by,
      block.at,
    );
  }
}
