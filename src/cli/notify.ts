import { type Command, InvalidArgumentError, Option } from "commander";
import { EVENT_TYPES } from "../contract/events.ts";
import { countArgument } from "../lib/command_line.ts";
import { confirm } from "../lib/prompts.ts";
import { paint, print, printTable, relativeTime, remark } from "../lib/terminal.ts";
import { count } from "../lib/text.ts";
import { remarkOnRest, server, show, verb } from "./define.ts";

const COLOURS = { pending: "yellow", delivered: "green", failed: "red" } as const;

export function addNotifyCommands(program: Command): void {
  const noun = program.command("notify").description("Check on mail and integrations");

  verb(noun, "targets", { does: "List where notifications go", isDefault: true })
    .action(async (options) =>
      show(options, await (await server()).listNotificationTargets(), ({ targets }) => {
        if (targets.length === 0) return remark("Set smtp.host or integrations in server.yaml.");
        printTable(
          ["NAME", "TYPE", "ADDRESS", "EVENTS", "PENDING", "FAILED", "DELIVERED", "PROBLEM"],
          targets.map((own) => [
            own.name,
            own.type,
            own.address,
            own.events.length === EVENT_TYPES.length ? "all" : String(own.events.length),
            String(own.pending),
            String(own.failed),
            relativeTime(own.last_delivered_at),
            paint("red", own.last_error),
          ]),
        );
      })
    );

  verb(noun, "test <name>", { does: "Send a target a test now", example: "mail" })
    .action(async (name: string, options) => {
      const outcome = await (await server()).testNotificationTarget({ name });
      show(options, outcome, ({ delivered, error }) => {
        if (delivered) print(`${name} accepted the test.`);
        else remark(paint("red", `${name} did not get the test`), `: ${error}`);
      });
      if (!outcome.delivered) Deno.exitCode = 1;
    });

  verb(noun, "evidence", { does: "Send the compliance evidence now" })
    .action(async (options) =>
      show(options, await (await server()).sendEvidence(), ({ targets, frameworks }) => {
        print(
          `Queued the evidence of ${count(frameworks, "framework")} for ${targets.join(", ")}.`,
        );
      })
    );

  verb(noun, "deliveries", { does: "List deliveries, newest first", example: "--state failed" })
    .addOption(new Option("--state <state>", "only those").choices(Object.keys(COLOURS)))
    .option("--target <name>", "only those to this target")
    .option("--before <id>", "only those older than this one", countArgument)
    .option("--limit <count>", "how many (default: 50)", countArgument)
    .action(async ({ state, target, before, limit, ...options }) => {
      const answer = await (await server()).listDeliveries({ state, target, before, limit });
      show(options, answer, ({ deliveries }) => {
        if (deliveries.length === 0) return remark("There are no such deliveries.");
        printTable(
          ["ID", "WHEN", "TARGET", "STATE", "TRIES", "EVENT", "SUMMARY", "PROBLEM"],
          deliveries.map(({ id, target, state, attempts, error, event }) => [
            String(id),
            relativeTime(event.time),
            target,
            paint(COLOURS[state], state),
            String(attempts),
            event.type,
            event.summary,
            error,
          ]),
        );
      });
    });

  verb(noun, "retry", { does: "Queue failed deliveries again", example: "--target slack" })
    .argument("[id...]", "only these", addId)
    .option("--target <name>", "only those to this target")
    .action(async (ids: number[], options) => {
      const answer = await (await server()).retryDeliveries(chosen(ids, options));
      show(options, answer, () => print(`Queued ${failed(answer.count)} again.`));
    });

  verb(noun, "discard", { does: "Forget failed deliveries", example: "17 18" })
    .argument("[id...]", "only these", addId)
    .option("--target <name>", "only those to this target")
    .option("-y, --yes", "do not ask")
    .action(async (ids: number[], options) => {
      if (ids.length === 0) await confirm("Discard the failed deliveries?", options);
      const answer = await (await server()).discardDeliveries(chosen(ids, options));
      show(options, answer, () => print(`Discarded ${failed(answer.count)}.`));
    });

  verb(noun, "conditions", { does: "List what was raised and has not cleared" })
    .option("--limit <count>", "how many (default: 50)", countArgument)
    .action(async (options) => {
      const answer = await (await server()).listConditions({ limit: options.limit });
      show(options, answer, ({ total, conditions }) => {
        if (total === 0) return remark("No condition holds.");
        printTable(
          ["SINCE", "EVENT", "SUMMARY"],
          conditions.map(({ since, type, summary }) => [relativeTime(since), type, summary]),
        );
        remarkOnRest(conditions.length, total);
      });
    });
}

function addId(text: string, earlier: number[] = []): number[] {
  if (/^\d{1,15}$/.test(text)) return [...earlier, Number(text)];
  throw new InvalidArgumentError('Give ids from "muster notify deliveries".');
}

function chosen(
  ids: number[],
  { target }: { target?: string },
): { ids?: number[]; target?: string } {
  return { ids: ids.length > 0 ? ids : undefined, target };
}

function failed(amount: number): string {
  return count(amount, "failed delivery", "failed deliveries");
}
