/** What `muster-envoy poolq` does. A reader's offsets are in their own home. */
import { Buffer, isUtf8 } from "node:buffer";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod/v4";
import { type Message, MESSAGE_CEILING, topicName } from "../../../contract/swarm_poolq.ts";
import { timestamp } from "../../../lib/clock.ts";
import { hasStatus, MusterError, STATUS } from "../../../lib/errors.ts";
import { JsonFile } from "../../../lib/json_file.ts";
import { misuse } from "../../../lib/prompts.ts";
import { paint, print, printJson, printTable, remark } from "../../../lib/terminal.ts";
import { count } from "../../../lib/text.ts";
import { founderOf } from "../../../swarm/identity.ts";
import {
  type Mark,
  messageId,
  messageStatement,
  requireSize,
  verifyPage,
} from "../../../swarm/messages.ts";
import { printMessage, printTopics } from "../../../swarm/views.ts";
import type { Line } from "../../../swarm/rpc.ts";
import type { StateFolder } from "../../state/folder.ts";
import { become } from "../../users/worker.ts";
import { forPoolq, forPuddle } from "../verbs.ts";
import { homeFolder, makeHomeFolder, reachNode } from "./access.ts";
import { Helper } from "./helper.ts";
import { requirePuddle } from "./key_file.ts";
import { idFor, ownId } from "./names.ts";

/** Posts from several envoys take turns by trying again. */
const MOST_TRIES = 50;

interface Options {
  json?: boolean;
}

const offsets = z.record(z.string(), z.int().min(0));

function offsetsFile(): JsonFile<z.output<typeof offsets>> {
  return new JsonFile(join(homeFolder("poolq"), "offsets.json"), offsets);
}

/** Changes the offsets. Two readers of one user wait for each other, and so never share a message. */
async function withOffsets<T>(change: (all: Record<string, number>) => T | Promise<T>): Promise<T> {
  makeHomeFolder("poolq");
  using lock = await Deno.open(join(homeFolder("poolq"), "lock"), { create: true, write: true });
  await lock.lock(true);
  const all = offsetsFile().read() ?? {};
  const outcome = await change(all);
  offsetsFile().write(all);
  return outcome;
}

export async function post(
  state: StateFolder,
  name: string,
  { body: typed, stdin, json }: Options & { body?: string; stdin?: boolean },
): Promise<void> {
  if ((typed === undefined) === !stdin) throw misuse("Give --body or --stdin.");
  using node = await reachNode(state);
  const { envoyId: envoy_id } = await node.call(forPuddle.whoAmI, { subsystem: "poolq" });
  const topic_id = ownId(name, topicName);
  using helper = await Helper.require();
  const body = typed ?? await readBody();
  const { key: signer, chain } = requirePuddle();
  const topic = { topic_id, name, founder: founderOf(signer, chain), chain };
  for (let tries = 1;; tries++) {
    const { seq, prev, maxBytes } = await node.call(forPoolq.begin, { name });
    requireSize(body, maxBytes);
    const draft = { seq, prev, posted_at: timestamp(Date.now()), envoy_id, signer, body };
    const msg_id = messageId(topic_id, draft);
    const signature = await helper.sign(messageStatement(msg_id));
    try {
      await node.call(forPoolq.commit, { topic, message: { ...draft, msg_id, signature } });
    } catch (error) {
      const lost = hasStatus(error, STATUS.conflict);
      if (lost && tries < MOST_TRIES) continue;
      throw error;
    }
    return json ? printJson({ topic_id, seq, msg_id }) : print(`${topic_id} ${seq}`);
  }
}

export async function topics(state: StateFolder, { json }: Options): Promise<void> {
  using node = await reachNode(state);
  const listed = await node.call(forPoolq.topics, {});
  if (json) printJson(listed);
  else printTopics(listed.topics);
}

export async function subscribe(
  state: StateFolder,
  topic: string,
  options: Options,
): Promise<void> {
  const id = await topicId(state, topic);
  printOffset(id, await withOffsets((all) => all[id] ??= 0), options);
}

export async function seek(
  state: StateFolder,
  topic: string,
  seq: number,
  options: Options,
): Promise<void> {
  const id = await topicId(state, topic);
  printOffset(id, await withOffsets((all) => all[id] = seq - 1), options);
}

export async function offset(state: StateFolder, topic: string, options: Options): Promise<void> {
  const id = await topicId(state, topic);
  printOffset(id, offsetsFile().read()?.[id] ?? 0, options);
}

export async function read(
  state: StateFolder,
  topic: string,
  { limit = Infinity, json }: Options & { limit?: number },
): Promise<void> {
  using node = await reachNode(state);
  const id = await idFor(node, topic, topicName);
  await node.call(forPoolq.head, { id });
  await withOffsets(async (all) => {
    const from = (all[id] ?? 0) + 1;
    all[id] = await show(verified(node, id, { from, limit }), { id, json }) ?? from - 1;
  });
}

export async function tail(
  state: StateFolder,
  topic: string,
  { limit, json }: Options & { limit: number },
): Promise<void> {
  using node = await reachNode(state);
  const id = await idFor(node, topic, topicName);
  const { head_seq, first_seq } = await node.call(forPoolq.head, { id });
  const from = Math.max(first_seq, head_seq - limit + 1);
  await show(verified(node, id, { from, limit }), { id, json });
}

export async function status(state: StateFolder, { json }: Options): Promise<void> {
  using node = await reachNode(state);
  const { topics: troubled } = await node.call(forPoolq.status, {});
  const known = new Map(
    (await node.call(forPoolq.topics, {})).topics.map((own) => [own.topic_id, own]),
  );
  const subscriptions = Object.entries(offsetsFile().read() ?? {}).map(([topic_id, offset]) => {
    const { name = "", head_seq = 0 } = known.get(topic_id) ?? {};
    return { topic_id, name, offset, head_seq, unread: Math.max(0, head_seq - offset) };
  });
  if (json) return printJson({ subscriptions, topics: troubled });
  if (subscriptions.length === 0) remark("You subscribe to no topic.");
  else {
    printTable(
      ["TOPIC", "OFFSET", "UNREAD", "ID"],
      subscriptions.map((own) => [own.name, String(own.offset), String(own.unread), own.topic_id]),
    );
  }
  for (const { name, topic_id, unsent, set_aside } of troubled) {
    if (unsent > 0) print(`${name}: ${count(unsent, "message")} yet to reach the server`);
    if (set_aside === 0) continue;
    const where = state.at(`swarm/topics/${topic_id}/set-aside`);
    print(
      paint(
        "yellow",
        `${name}: ${count(set_aside, "message")} that the topic went on without`,
      ),
      `; see ${where}`,
    );
  }
}

/** Run by the envoy, as root. What the user posted is the node's, and stays. */
export async function scrub(user: string): Promise<void> {
  await become(user);
  rmSync(homeFolder("poolq"), { recursive: true, force: true });
}

async function topicId(state: StateFolder, topic: string): Promise<string> {
  using node = await reachNode(state);
  return await idFor(node, topic, topicName);
}

function printOffset(topic_id: string, offset: number, { json }: Options): void {
  if (json) printJson({ topic_id, offset });
  else print(String(offset));
}

/** The reader checks each signature and each link for themselves, whatever the node has checked. */
async function* verified(
  node: Line,
  id: string,
  { from, limit }: { from: number; limit: number },
): AsyncGenerator<Message> {
  for (let last: Mark | undefined, left = limit; left > 0;) {
    const { topic, messages: all } = await node.call(forPoolq.page, {
      id,
      from: last ? last.seq + 1 : from,
    });
    const messages = all.slice(0, left);
    if (messages.length === 0) return;
    verifyPage({ topic, messages }, id, last);
    const missed = last ? 0 : messages[0]!.seq - from;
    if (missed < 0) throw new MusterError("forbidden", "the messages are not those asked for");
    if (missed > 0) remark(paint("yellow", `${count(missed, "earlier message")} aged out unread.`));
    yield* messages;
    [last, left] = [messages.at(-1), left - messages.length];
  }
}

/** Gives the number of the last. */
async function show(
  messages: AsyncIterable<Message>,
  { id, json }: Options & { id: string },
): Promise<number | undefined> {
  const all: Message[] = [];
  let last: number | undefined;
  for await (const message of messages) {
    if (json) all.push(message);
    else printMessage(message);
    last = message.seq;
  }
  if (json) printJson({ topic_id: id, messages: all });
  return last;
}

async function readBody(): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of Deno.stdin.readable) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length <= MESSAGE_CEILING) continue;
    throw new MusterError(
      "tooLarge",
      `a message may never have more than ${MESSAGE_CEILING} bytes`,
    );
  }
  if (!isUtf8(bytes)) throw new MusterError("invalid", "a message must be text in UTF-8");
  return bytes.toString();
}
