import type { Command } from "commander";
import { givenTime } from "../contract/fields.ts";
import { timestamp } from "../lib/clock.ts";
import { countArgument, timeoutArgument } from "../lib/command_line.ts";
import { parseDuration } from "../lib/duration.ts";
import { MusterError } from "../lib/errors.ts";
import { confirm, interactive, misuse } from "../lib/prompts.ts";
import { print, printTable, relativeTime } from "../lib/terminal.ts";
import { count } from "../lib/text.ts";
import { followRollout, hasFailed, printRollout } from "./config_rollout.ts";
import { printOutcome, printPublish } from "./config_views.ts";
import { server, show, verb } from "./define.ts";

/** Adds the commands for earlier versions and the freeze. */
export function addHistoryCommands(noun: Command): void {
  verb(noun, "versions", { does: "List the trees that have been served, newest first" })
    .action(async (options) =>
      show(options, await (await server()).listVersions(), ({ details }) =>
        printTable(
          ["VERSION", "SNAPSHOT", "HOW", "BY", "FROM", "RECORD"],
          details.map(({ version, snapshot, kind, actor, origin, publish_id }) =>
            [version, snapshot, kind, actor, origin, publish_id ?? ""].map(String)
          ),
        ))
    );

  verb(noun, "publishes [id]", { does: "List publish records, or show one with its diff" })
    .option("--limit <count>", "how many to list (default: 20, at most 100)", countArgument)
    .action(async (id: string | undefined, options) => {
      const api = await server();
      if (id) return show(options, await api.getPublish({ id }), printPublish);
      show(
        options,
        await api.listPublishes({ limit: options.limit }),
        ({ publishes }) =>
          printTable(
            ["ID", "WHEN", "HOW", "VERSION", "BY", "FILES"],
            publishes.map((record) => [
              String(record.id),
              relativeTime(record.created_at),
              record.kind,
              String(record.version ?? ""),
              record.actor,
              `${record.changed_files.length} changed, ${record.removed_files.length} removed`,
            ]),
          ),
      );
    });

  verb(noun, "rollback [version]", {
    does: "Serve an earlier tree again (default: the last that differs from this one)",
    example: "41 --yes",
  })
    .option("--follow, --wait", "follow it until the envoys have run it, and fail if one does")
    .option("--timeout <duration>", "for --wait (default: 10m)", timeoutArgument)
    .option("-y, --yes", "do not ask, as is also the case without a terminal")
    .action(async (given: string | undefined, options) => {
      const api = await server();
      const version = given ?? await previousVersion();
      if (interactive()) await confirm(`Roll the fleet back to version ${version}?`, options);
      const outcome = await api.rollbackConfig({ version, origin: Deno.hostname() });
      if (!options.json) printOutcome(`Restored ${outcome.rolled_back_to} as`, outcome);
      const rollout = options.wait &&
        await followRollout(api, { ...options, version: outcome.version });
      show(options, { ...outcome, rollout }, () => rollout && printRollout(rollout));
      if (rollout && hasFailed(rollout)) Deno.exitCode = 1;
    });

  verb(noun, "freeze", { does: "Refuse publishes for a while", example: "--for 12h" })
    .option("--for <duration>", "such as 30m, 12h or 7d")
    .option("--until <time>", "an RFC 3339 time")
    .action(async (options) => {
      const length = options.for && !options.until && parseDuration(options.for);
      const freeze_until = length ? timestamp(Date.now() + length) : !options.for && options.until;
      if (!givenTime.safeParse(freeze_until).success) {
        throw misuse("Give either --for, such as 12h, or --until, such as 2030-01-31T18:00:00Z.");
      }
      const state = await (await server()).freezeConfig({ freeze_until });
      show(options, state, () => print(`Publishes are frozen until ${state.freeze_until}.`));
    });

  verb(noun, "unfreeze", { does: "Allow publishes again" }).action(async (options) =>
    show(options, await (await server()).unfreezeConfig(), () => print("Publishes are allowed."))
  );

  verb(noun, "pull [dir]", { does: "Make a folder match the live tree (default: stacks/)" })
    .option("-y, --yes", "replace and remove files there without asking")
    .action(async (dir: string | undefined, options) => {
      const { pullTree } = await import("./config_pull.ts");
      show(options, await pullTree(await server(), dir, options), (pulled) => {
        const { version, folder, changed_files, removed_files } = pulled;
        const written = count(changed_files.length, "file");
        print(
          `Pulled version ${version} into ${folder}: ${written} written, ${removed_files.length} removed.`,
        );
      });
    });
}

async function previousVersion(): Promise<string> {
  const { details } = await (await server()).listVersions();
  const previous = details.find(({ digest }) => digest !== details[0]!.digest);
  // What a server loaded at its first start was never published, and is usually empty.
  if (previous && previous.version > 1) return String(previous.version);
  throw new MusterError("notFound", "no other tree was published before this one", {
    hint: 'Name a version from "muster config versions".',
  });
}
