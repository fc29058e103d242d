import { type Command, InvalidArgumentError } from "commander";
import { countArgument } from "../lib/command_line.ts";
import { confirm, misuse } from "../lib/prompts.ts";
import { readableShellWord } from "../lib/shell_word.ts";
import { print } from "../lib/terminal.ts";
import { count } from "../lib/text.ts";
import { server, show, verb } from "./define.ts";
import { OPERATOR, paramArgument, secondsArgument } from "./run_options.ts";

const views = () => import("./task_views.ts");
const following = () => import("./task_follow.ts");

export function addTaskCommands(program: Command): void {
  const noun = program.command("task").description("Run commands on hosts");

  starting(verb(noun, "run [target] [command...]", {
    does: "Run a command, or a defined task, and show each host as it finishes",
    example: "'web-*' -- systemctl restart nginx",
  }))
    .usage("[options] TARGET -- COMMAND...")
    .option("--name <task>", "run this task definition; its target is then the default")
    .option("--param <name=value>", "a parameter of the definition; may be repeated", paramArgument)
    .option(
      "--timeout <duration>",
      "for each host: seconds, or such as 5m (default: 60)",
      secondsArgument,
    )
    .option("--nice <level>", "lower its priority, by 0 to 19", wholeArgument)
    .option("--batch, --batch-size <size>", "roll through the hosts, such as 2 or 25% at a time")
    .option("--max-failures <limit>", "start no more after this many, such as 1 or 10%")
    .option("--health-check <command>", "must pass on each batch before the next starts")
    .addHelpText(
      "after",
      "  muster task run 'tag:db,!db-1' -- 'df -h | grep /var'\n" +
        "  muster task run --name restart --param unit=app --batch 25% --max-failures 1\n\n" +
        "Several words reach the host as they are. One word alone is a line for its shell.",
    )
    .action(async (target, words: string[], { json, detach, name, param, ...options }) => {
      if ((name === undefined) === (words.length === 0)) {
        throw misuse("Give a target and a command after --, or else a task's --name.");
      }
      const command = commandOf(words);
      const [client, { attend }] = await Promise.all([server(), following()]);
      const request = { ...options, target, command, taskName: name, params: param };
      await attend(client, await client.dispatchTask({ operator: OPERATOR, ...request }), {
        json,
        detach,
      });
    });

  starting(verb(noun, "rerun <id>", { does: "Repeat a run", example: "3f2a9c1e --failed" }))
    .option("--failed", "only on the hosts where it did not succeed")
    .action(async (id, { json, detach, ...options }) => {
      const [client, { attend }] = await Promise.all([server(), following()]);
      await attend(client, await client.rerunTask({ id, operator: OPERATOR, ...options }), {
        json,
        detach,
      });
    });

  verb(noun, "list", { does: "List runs, newest first", isDefault: true })
    .option("--limit <count>", "how many, up to 200 (default: 20)", countArgument)
    .option("--before <id>", "only runs older than this one")
    .action(async ({ json, ...query }) =>
      show({ json }, await (await server()).listTasks(query), (await views()).printTasks)
    );

  verb(noun, "show <id>", { does: "Show a run and its output", example: "3f2a9c1e --follow" })
    .option("--wait, --follow", "wait for its end, and exit 1 unless every host succeeded")
    .action(async (id, { json, follow }) => {
      const client = await server();
      if (follow) return await (await following()).followToEnd(client, id, { json });
      show({ json }, await client.getTask({ id }), (await views()).printTask);
    });

  verb(noun, "cancel [id]", { does: "Cancel a run, and end its commands", example: "3f2a9c1e" })
    .option("--all", "cancel every run that has not ended")
    .option("-y, --yes", "do not ask")
    .action(async (id, options) => {
      if ((id === undefined) === !options.all) throw misuse("Give a run's id, or --all.");
      const client = await server();
      if (id !== undefined) {
        return show(
          options,
          await client.cancelTask({ id }),
          ({ alreadyEnded }) => print(alreadyEnded ? "That run had already ended." : "Cancelled."),
        );
      }
      await confirm("Cancel every task that is running?", options);
      show(
        options,
        await client.cancelRunningTasks(),
        (done) => print(`Cancelled ${count(done.count, "run")}.`),
      );
    });

  verb(noun, "definitions", { does: "List the tasks and workflows that can be run by name" })
    .action(async (options) =>
      show(options, await (await server()).listDefinitions(), (await views()).printDefinitions)
    );
}

/** Without `--`, a glob that the shell expanded, or a flag meant for the command, would pass. */
function commandOf(words: string[]): string | undefined {
  const dashes = Deno.args.indexOf("--");
  if (words.length > (dashes < 0 ? 1 : Deno.args.length - dashes - 1)) {
    throw misuse("Give one target, in quotes if it has a *, then --, then the command.");
  }
  return words.length > 1 ? words.map(readableShellWord).join(" ") : words[0];
}

function starting(command: Command): Command {
  return command
    .option("--dry-run", "list the hosts, and run nothing")
    .option("--force", "skip the server's guardrail")
    .option("--operator <label>", "a label for the run")
    .option("--no-wait, --detach", "print the run's id, and do not wait");
}

function wholeArgument(text: string): number {
  if (!/^-?\d{1,9}$/.test(text)) throw new InvalidArgumentError("Give a whole number.");
  return Number(text);
}
