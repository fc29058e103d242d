import { existsSync, readdirSync } from "node:fs";
import { z } from "zod/v4";
import {
  type Message,
  message,
  type Page,
  type Topic,
  topic,
  type TopicSummary,
} from "../../../contract/swarm_poolq.ts";
import { MIB } from "../../../lib/bytes.ts";
import { unlessMissing } from "../../../lib/errors.ts";
import { JsonFile } from "../../../lib/json_file.ts";
import { laterOf } from "../../../swarm/messages.ts";

const head = z.object({
  topic,
  /** It outlasts retention, so that the numbers go on. */
  last: message.omit({ body: true, signature: true }),
  first: z.int(),
  /** The last that is known to exist elsewhere. */
  shared: z.int(),
});
type Head = z.output<typeof head>;

/** One topic on this node: a file for each message, and `head.json`, whose write commits them. */
export class TopicLog {
  readonly #folder: string;
  readonly #file: JsonFile<Head>;
  #head: Head | undefined;

  constructor(topics: string, readonly id: string) {
    this.#folder = `${topics}/${id}`;
    this.#file = new JsonFile(`${this.#folder}/head.json`, head);
    this.#head = this.#file.readIfSound();
    if (!this.#head && existsSync(this.#file.path)) this.abandon();
  }

  get head(): Readonly<Head> | undefined {
    return this.#head;
  }

  /** How many were posted here and have yet to reach the server. */
  get unsent(): number {
    return this.#head ? this.#head.last.seq - Math.max(this.#head.shared, this.#head.first - 1) : 0;
  }

  get setAside(): number {
    return unlessMissing(() => readdirSync(`${this.#folder}/set-aside`).length) ?? 0;
  }

  summary(): TopicSummary | undefined {
    if (!this.#head) return undefined;
    const { topic, last, first } = this.#head;
    return {
      ...topic,
      head_seq: last.seq,
      head_msg_id: last.msg_id,
      head_envoy_id: last.envoy_id,
      first_seq: first,
      message_count: last.seq - first + 1,
      first_posted_at: this.#message(first).read()?.posted_at ?? null,
      last_posted_at: last.posted_at,
      blocked: false,
    };
  }

  /** About a megabyte of the messages that are retained from a number on. */
  page(from: number): Page | undefined {
    if (!this.#head) return undefined;
    const { topic, first, last } = this.#head;
    const messages: Message[] = [];
    for (let seq = Math.max(from, first), size = 0; seq <= last.seq && size < MIB; seq++) {
      const own = this.#message(seq).read();
      if (!own) break;
      messages.push(own);
      size += 2 * JSON.stringify(own).length;
    }
    return { topic, messages };
  }

  /** Adds verified messages. After a gap, what came before it is dropped. */
  append(offered: Topic, messages: readonly Message[], { shared }: { shared: boolean }): void {
    const [opening, closing] = [messages[0], messages.at(-1)];
    if (!opening || !closing) return;
    const topic = laterOf(this.#head?.topic, offered);
    const held = this.#head?.last.seq === opening.seq - 1 ? this.#head : undefined;
    if (!held) this.#removeBefore(Infinity);
    Deno.mkdirSync(this.#folder, { recursive: true });
    for (const own of messages) this.#message(own.seq).write(own);
    const { body: _body, signature: _signature, ...last } = closing;
    const first = held?.first ?? opening.seq;
    this.#save({ topic, last, first, shared: shared ? last.seq : held?.shared ?? 0 });
    if (this.setAside === 0) return;
    for (const own of messages) unlessMissing(() => Deno.removeSync(this.#asideFor(own.seq, own)));
  }

  /** Goes on from the server's head, where the messages up to it can no longer be had. */
  skipTo({ topic_id, name, founder, chain, ...summary }: TopicSummary): void {
    const { head_seq: seq, head_msg_id: msg_id, head_envoy_id: envoy_id } = summary;
    if ((this.#head?.last.seq ?? 0) >= seq) return;
    const signer = chain.at(-1)?.to ?? founder;
    const last = { seq, msg_id, envoy_id, signer, prev: null, posted_at: summary.last_posted_at };
    Deno.mkdirSync(this.#folder, { recursive: true });
    this.#save({ topic: { topic_id, name, founder, chain }, last, first: seq + 1, shared: seq });
    this.#removeBefore(Infinity);
  }

  markShared(seq: number): void {
    if (this.#head && seq !== this.#head.shared) this.#save({ ...this.#head, shared: seq });
  }

  /**
   * Starts over, when the log has parted from the server's or its head is damaged. Every message is
   * set aside, since this may be its only copy. Those that come back are taken out again.
   */
  abandon(): void {
    for (const seq of this.#numbers()) {
      const file = this.#message(seq);
      Deno.mkdirSync(`${this.#folder}/set-aside`, { recursive: true });
      // A link, so that a crash here leaves the log whole.
      const aside = this.#asideFor(seq, file.readIfSound());
      if (!existsSync(aside)) Deno.linkSync(file.path, aside);
    }
    this.#file.remove();
    this.#removeBefore(Infinity);
    this.#head = undefined;
  }

  prune(before: number): void {
    if (!this.#head) return;
    let { first } = this.#head;
    const isOld = (own?: Message): boolean => !own || Date.parse(own.posted_at) < before;
    while (first <= this.#head.last.seq && isOld(this.#message(first).readIfSound())) first++;
    if (first === this.#head.first) return;
    this.#save({ ...this.#head, first });
    this.#removeBefore(first);
  }

  #removeBefore(seq: number): void {
    for (const own of this.#numbers()) if (own < seq) this.#message(own).remove();
  }

  #numbers(): number[] {
    const names = unlessMissing(() => readdirSync(this.#folder)) ?? [];
    return names.filter((name) => /^\d+\.json$/.test(name)).map((name) => parseInt(name));
  }

  #asideFor(seq: number, own: Message | undefined): string {
    return `${this.#folder}/set-aside/${seq}-${own?.msg_id ?? "damaged"}.json`;
  }

  #save(next: Head): void {
    this.#file.write(next);
    this.#head = next;
  }

  #message(seq: number): JsonFile<Message> {
    return new JsonFile(`${this.#folder}/${seq}.json`, message);
  }
}
