/** The commands with which people on a host use the swarm. Each loads its code only when run. */
import type { Command } from "commander";
import { countArgument, durationArgument, repeatedArgument } from "../../lib/command_line.ts";
import { printing, type State, verb } from "./define.ts";
import { addFolders } from "./folders.ts";
import { addGitback } from "./gitback.ts";

export function addSwarmCommands(envoy: Command, state: State): void {
  addPuddle(envoy.command("puddle").description("Your identity in the swarm"), state);
  addCurator(envoy.command("curator").description("Push and pull signed artifacts"), state);
  addPoolq(envoy.command("poolq").description("Post to ordered logs, and read them"), state);
  addGitback(envoy.command("gitback").description("Git projects that outlast a host"), state);
  addFolders(envoy, state);
  envoy.command("swarm-node", { hidden: true })
    .action(async () => (await import("../swarm/node/main.ts")).runNode());
}

function addPuddle(noun: Command, state: State): void {
  const code = () => import("../swarm/user/puddle.ts");
  const unlocking = (command: Command): Command =>
    command.option("--passphrase-stdin", "read the passphrase from standard input")
      .option("--for <duration>", "how long it stays unlocked", durationArgument, "8h");

  unlocking(verb(noun, "init", "Make a puddle, and unlock it"))
    .action(async (options) => (await code()).init(await state(), options));
  printing(verb(noun, "status", "Show your puddle's key and name, and whether it is unlocked"))
    .action(async (options) => (await code()).status(options));
  unlocking(verb(noun, "unlock", "Let commands sign for you", "--for 30m"))
    .action(async (options) => (await code()).unlock(await state(), options));
  verb(noun, "lock", "Forget the unlocked key now, and lock your lockbox").action(async () =>
    (await code()).lock()
  );
  verb(noun, "pair", "Offer your puddle to another host, and print the code to join with")
    .action(async () => (await code()).pair(await state()));
  unlocking(verb(noun, "join", "Bring your puddle from another host", "--from web-1 --code=CODE"))
    .requiredOption("--from <hostname>", "where you ran pair")
    .requiredOption("--code <code>", "what it printed")
    .action(async (options) => (await code()).join(await state(), options));
  verb(noun, "name <name>", "Claim a name for your puddle", "ada")
    .option("--force", "claim it although another puddle has")
    .action(async (name, options) => (await code()).name(await state(), name, options));
  unlocking(verb(noun, "rekey", "Retire the key for a new one, which the old one vouches for"))
    .option(
      "--new-passphrase",
      "change the passphrase too; on standard input it is the second line",
    )
    .action(async (options) => (await code()).rekey(await state(), options));
  noun.command("helper", { hidden: true })
    .action(async () => (await import("../swarm/user/helper.ts")).runHelper(await state()));
}

function addCurator(noun: Command, state: State): void {
  const code = () => import("../swarm/user/curator.ts");
  const forPlatform = (command: Command, usual: string): Command =>
    printing(command).option("--os <os>", `such as linux (default: ${usual})`)
      .option("--arch <arch>", `such as amd64 (default: ${usual})`);

  const pushing = "app:1.4.0 app.tar.gz --os linux --arch amd64 --tag stable";
  forPlatform(
    verb(noun, "push <name:version> <file>", "Sign a file, and publish it", pushing),
    "any",
  )
    .option(
      "--tag <tag>",
      "set this tag too; may be repeated",
      repeatedArgument,
    )
    .action(async (reference, path, options) =>
      (await code()).push(await state(), { reference, path }, options)
    );
  verb(noun, "tag <name:version> <tag>", "Point a tag at a version", "app:1.4.0 stable")
    .action(async (reference, tag) => (await code()).tag(await state(), reference, tag));
  forPlatform(
    verb(noun, "pull <artifact>", "Fetch and verify a file", "ada/app:stable"),
    "this host's",
  )
    .option("--output, --out <path>", "the file or folder to write (default: its own name, here)")
    .action(async (reference, options) => (await code()).pull(await state(), reference, options));
  printing(verb(noun, "list", "List the artifacts"))
    .action(async (options) => (await code()).list(await state(), options));
}

function addPoolq(noun: Command, state: State): void {
  const code = () => import("../swarm/user/poolq.ts");
  printing(
    verb(noun, "post <name>", "Add a message to a topic of yours", 'builds --body "1.4 is out"'),
  )
    .option("--body <text>", "the message")
    .option("--stdin", "read it from standard input")
    .action(async (name, options) => (await code()).post(await state(), name, options));
  printing(verb(noun, "topics", "List the topics"))
    .action(async (options) => (await code()).topics(await state(), options));
  printing(verb(noun, "subscribe <topic>", "Begin to keep an offset in a topic", "builds"))
    .action(async (topic, options) => (await code()).subscribe(await state(), topic, options));
  printing(
    verb(noun, "read <topic>", "Print what you have not read, and move your offset", "builds"),
  )
    .option("--limit <count>", "at most this many", countArgument)
    .action(async (topic, options) => (await code()).read(await state(), topic, options));
  printing(
    verb(noun, "tail <topic>", "Print the last messages, and leave your offset", "ada/builds"),
  )
    .option("--limit <count>", "how many", countArgument, 10)
    .action(async (topic, options) => (await code()).tail(await state(), topic, options));
  printing(verb(noun, "seek <topic>", "Have the next read start at a number", "builds 1"))
    .argument("<seq>", "a message's number", countArgument)
    .action(async (topic, seq, options) => (await code()).seek(await state(), topic, seq, options));
  printing(verb(noun, "offset <topic>", "Print the number that you have read up to", "builds"))
    .action(async (topic, options) => (await code()).offset(await state(), topic, options));
  printing(verb(noun, "status", "Show your subscriptions, and what has yet to reach the server"))
    .action(async (options) => (await code()).status(await state(), options));
  noun.command("scrub <user>", { hidden: true })
    .action(async (user) => (await code()).scrub(user));
}
