/** Artifacts, topics and messages on a terminal, for operators and users alike. */
import type { Artifact } from "../contract/swarm_curator.ts";
import type { Message, TopicSummary } from "../contract/swarm_poolq.ts";
import { paint, print, printTable, relativeTime, remark } from "../lib/terminal.ts";

export function printArtifacts(artifacts: readonly Artifact[]): void {
  if (artifacts.length === 0) return remark("No artifact has been pushed.");
  printTable(
    ["NAME", "LATEST", "UPDATED", "ID"],
    artifacts.map(({ owner, name, latest, blocked, updated_at, artifact_id }) => [
      owner ? `${owner}/${name}` : name,
      blocked ? paint("red", "blocked") : latest ?? "",
      relativeTime(updated_at),
      artifact_id,
    ]),
  );
}

export function printTopics(topics: readonly TopicSummary[]): void {
  if (topics.length === 0) return remark("Nothing has been posted.");
  printTable(
    ["NAME", "HEAD", "RETAINED", "LAST POST", "ID"],
    topics.map(({ name, blocked, head_seq, message_count, last_posted_at, topic_id }) => [
      blocked ? paint("red", `${name} (blocked)`) : name,
      String(head_seq),
      String(message_count),
      relativeTime(last_posted_at),
      topic_id,
    ]),
  );
}

/** Further lines are indented, so that a body cannot pass for another message. */
export function printMessage({ seq, posted_at, body }: Message): void {
  print(paint("dim", `${seq} ${posted_at} `), body.trimEnd().replaceAll("\n", "\n    "));
}
