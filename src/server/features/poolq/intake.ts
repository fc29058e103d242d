import { MOST_MESSAGES, type Page } from "../../../contract/swarm_poolq.ts";
import { hasStatus, MusterError, STATUS } from "../../../lib/errors.ts";
import { laterOf, requireSize, verifyPage } from "../../../swarm/messages.ts";
import type { Tx } from "../../platform/database/database.ts";
import { append, headOf, messagesOf, summaryOf } from "./store.ts";

/**
 * Adds what is new in a page. It may be sent twice. A 409 carries `head_seq`, and a
 * refusal that no retry can mend carries `refused_seq`.
 */
export function takePage(
  tx: Tx,
  { topic: offered, messages: all, oldest }: Page & { oldest: boolean },
  { maxBytes, now }: { maxBytes: number; now: number },
): void {
  const id = offered.topic_id;
  const head = headOf(tx, id);
  const head_seq = head?.last.seq ?? 0;
  const parted = (): MusterError =>
    new MusterError("conflict", `${offered.name} has gone on without these messages`, {
      fields: { head_seq },
    });

  const known = all.findLast(({ seq }) => seq <= head_seq);
  if (known) {
    const [stored] = messagesOf(tx, id, { from: known.seq, to: known.seq, most: 1 });
    if ((known.seq === head_seq ? head!.last : stored)?.msg_id !== known.msg_id) throw parted();
  }
  const messages = all.filter(({ seq }) => seq > head_seq);
  if (messages.length === 0) return;
  const skips = messages[0]!.seq > head_seq + 1;
  if (skips && !oldest) throw parted();
  try {
    verifyPage({ topic: offered, messages }, id, skips ? undefined : head?.last);
  } catch (error) {
    throw hasStatus(error, STATUS.conflict) ? parted() : error;
  }
  const topic = laterOf(head?.topic, offered);
  const [signer, held] = [messages[0]!.signer, head?.topic.chain ?? []];
  if (held.some(({ from }) => from === signer)) {
    throw new MusterError("forbidden", "the key that signed this has been retired", {
      hint: 'Bring the new one here with "muster-envoy puddle join".',
      fields: { refused_seq: messages[0]!.seq },
    });
  }
  for (const { body, seq } of messages) requireSize(body, maxBytes, { refused_seq: seq });
  if (head && summaryOf(tx, head).message_count >= MOST_MESSAGES) {
    throw new MusterError(
      "overloaded",
      `the topic retains ${MOST_MESSAGES} messages, which is the limit`,
    );
  }
  // The chain is kept only as far as it has been used, since older messages may still be on their way.
  const used = topic.chain.findIndex(({ from }) => from === messages.at(-1)!.signer);
  append(tx, {
    topic: used < 0 ? topic : { ...topic, chain: topic.chain.slice(0, used) },
    messages,
  }, now);
}
