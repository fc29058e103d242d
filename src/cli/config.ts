import type { Command } from "commander";
import { printWarnings } from "../client/print_run.ts";
import { type ConfigStatus, frozenError } from "../contract/config.ts";
import { describeError, MusterError } from "../lib/errors.ts";
import { paint, print, printFacts, printJson, printTable, relativeTime } from "../lib/terminal.ts";
import { count } from "../lib/text.ts";
import { addHistoryCommands } from "./config_history.ts";
import { addTraceCommands } from "./config_trace.ts";
import { printOutcome } from "./config_views.ts";
import { server, show, verb } from "./define.ts";
import { confirm, interactive } from "./prompts.ts";

export function addConfigCommands(program: Command): void {
  const noun = program.command("config").description("Check and publish the stacks tree");
  const stacks = (dir: string | undefined) =>
    import("./stacks.ts").then(({ readStacks }) => readStacks(dir));

  verb(noun, "validate [dir]", { does: "Check a tree, with no server (default: stacks/)" })
    .action(async (dir: string | undefined, options) => {
      try {
        const { warnings, summary } = await stacks(dir);
        show(options, { valid: true, problems: [], warnings }, () => {
          printWarnings(warnings);
          print(paint("green", "The tree is valid"), `: ${summary}.`);
        });
      } catch (error) {
        if (!options.json || !(error instanceof MusterError)) throw error;
        printJson({ valid: false, message: describeError(error), problems: [], ...error.fields });
        Deno.exitCode = 1;
      }
    });

  verb(noun, "schema", { does: "Print a JSON Schema of configcrates, for editors" })
    .action(async () =>
      printJson((await import("../policy/resources/json_schema.ts")).configcrateSchema())
    );

  verb(noun, "publish [dir]", {
    does: "Check a tree and serve it (default: stacks/)",
    example: "--yes",
  })
    .option("--allow-unmatched", "go on although a matched host would lose its match")
    .option("--force", "go on although it would undo another's publish or a rollback")
    .option("--expect-version <version>", "refuse unless this version is being served")
    .option("--origin <name>", "where it comes from (default: MUSTER_ORIGIN, or HOST:/path)")
    .option("-y, --yes", "do not ask, as is also the case without a terminal")
    .action(async (dir: string | undefined, options) => {
      const { archive, summary, origin, pulled } = await stacks(dir);
      const api = await server();
      // Asked first, so that a refusal comes before a long upload and not in the middle of it.
      const { envoys, freeze_until } = await api.configStatus();
      if (freeze_until) throw frozenError(freeze_until);
      if (interactive()) {
        await confirm(`Publish ${summary} to ${count(envoys.total, "envoy")}?`, options);
      }
      const outcome = await api.publishTree({
        upload: archive(),
        allow_unmatched: options.allowUnmatched,
        force: options.force,
        expect_version: options.expectVersion,
        origin: options.origin || Deno.env.get("MUSTER_ORIGIN") || origin,
        pulled,
      });
      show(options, outcome, () => printOutcome("Published", outcome));
    });

  verb(noun, "status", { does: "Show the state of the configuration being served" })
    .action(async (options) => {
      const status = await (await server()).configStatus();
      show(options, status, printStatus);
    });

  verb(noun, "orphans", { does: "List what resources left on hosts when they left the policy" })
    .action(async (options) => {
      show(options, await (await server()).listOrphans(), ({ envoys }) => {
        if (envoys.length === 0) return print("No envoy has orphans.");
        const rows = envoys.flatMap(({ hostname, orphans }) =>
          orphans.map((
            own,
          ) => [hostname, own.resource, own.type, own.subject, relativeTime(own.since)])
        );
        printTable(["ENVOY", "RESOURCE", "TYPE", "LEFT BEHIND", "SINCE"], rows);
      });
    });

  verb(noun, "reload", { does: "Have the server read live/ again" }).action(async (options) =>
    show(
      options,
      await (await server()).reloadConfig(),
      (outcome) => printOutcome("Loaded", outcome),
    )
  );

  addTraceCommands(noun);
  addHistoryCommands(noun);
}

function printStatus(
  { healthy, version, files, envoys, last_reload_at, last_error, freeze_until, orphans }:
    ConfigStatus,
): void {
  printFacts({
    Health: healthy ? paint("green", "healthy") : paint("red", "the last load failed"),
    Serving: `version ${version}, ${count(files, "file")}`,
    Frozen: freeze_until && paint("yellow", `until ${freeze_until}`),
    "Last load": relativeTime(last_reload_at),
    Envoys: `${envoys.current} of ${envoys.total} have run it; ${
      envoys.total - envoys.matched
    } match no block`,
    Orphans: orphans > 0 ? `${orphans} left on hosts; see "muster config orphans"` : undefined,
  });
  if (last_error) print(`\n${last_error}`);
}
