import { type Command } from "commander";
import { offsetArgument } from "../lib/command_line.ts";
import { paint, print, printFacts, relativeTime } from "../lib/terminal.ts";
import { server, show, verb } from "./define.ts";

const example = "TOPIC_ID";
const views = () => import("../swarm/views.ts");

export function addPoolqCommands(noun: Command): void {
  verb(noun, "status", { does: "Count the topics and their messages" }).action(async (options) => {
    const client = await server();
    const [{ topics, blocked }, { subsystems }] = [
      await client.listTopics(),
      await client.swarmStatus({ limit: 1 }),
    ];
    const status = {
      enabled: subsystems.includes("poolq"),
      topics: topics.length,
      messages: topics.reduce((sum, own) => sum + own.message_count, 0),
      blocked: blocked.length + topics.filter((own) => own.blocked).length,
    };
    show(options, status, () =>
      printFacts({
        Poolq: status.enabled ? "on" : "off",
        Topics: String(status.topics),
        Messages: String(status.messages),
        Blocked: String(status.blocked),
      }));
  });

  verb(noun, "list", { does: "List the topics", isDefault: true }).action(async (options) => {
    const { printTopics } = await views();
    show(options, await (await server()).listTopics(), ({ topics, blocked }) => {
      printTopics(topics);
      for (const id of blocked) print(paint("red", "blocked"), `, and not yet seen: ${id}`);
    });
  });

  verb(noun, "show <topic>", { does: "Summarise a topic", example }).action(async (
    topic_id,
    options,
  ) =>
    show(options, await (await server()).topicHead({ topic_id }), (topic) =>
      printFacts({
        Name: topic.name,
        Founder: `ed25519:${topic.founder}`,
        Head: String(topic.head_seq),
        Retained: String(topic.message_count),
        "First post": topic.first_posted_at && relativeTime(topic.first_posted_at),
        "Last post": relativeTime(topic.last_posted_at),
        Blocked: topic.blocked ? paint("red", "yes") : null,
      }))
  );

  verb(noun, "read <topic>", { does: "Print a topic's messages, verifying each", example })
    .option("--from <seq>", "the first (default: 1)", offsetArgument)
    .option("--to <seq>", "the last (default: 0, the head)", offsetArgument)
    .action(async (topic_id: string, { json, ...range }) => {
      const page = await (await server()).topicRange({ topic_id, ...range });
      (await import("../swarm/messages.ts")).verifyPage(page, topic_id.toLowerCase());
      const { printMessage } = await views();
      show({ json }, page, ({ messages }) => messages.forEach(printMessage));
    });

  verb(noun, "block <topic>", { does: "Stop the server from relaying a topic", example })
    .option("--reason <text>", "why, for the audit chain")
    .action(async (topic_id, { json, reason }) =>
      show(
        { json },
        await (await server()).blockTopic({ topic_id, reason }),
        () => print("Blocked."),
      )
    );
  verb(noun, "unblock <topic>", { does: "Lift a block", example }).action(async (
    topic_id,
    options,
  ) => show(options, await (await server()).unblockTopic({ topic_id }), () => print("Unblocked.")));
}
