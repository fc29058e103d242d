import type { Command } from "commander";
import { printWarnings } from "../client/print_run.ts";
import type { ConfigStatus } from "../contract/config.ts";
import { describeError, MusterError } from "../lib/errors.ts";
import { confirm } from "../lib/prompts.ts";
import {
  paint,
  print,
  printFacts,
  printJson,
  printTable,
  relativeTime,
  remark,
} from "../lib/terminal.ts";
import { count } from "../lib/text.ts";
import { addHistoryCommands } from "./config_history.ts";
import { addPublishCommands } from "./config_publish.ts";
import { addTraceCommands } from "./config_trace.ts";
import { printOutcome } from "./config_views.ts";
import { server, show, verb } from "./define.ts";

export function addConfigCommands(program: Command): void {
  const noun = program.command("config").description("Check and publish the stacks tree");

  verb(noun, "validate [dir]", { does: "Check a tree, with no server (default: stacks/)" })
    .action(async (dir: string | undefined, options) => {
      try {
        const { warnings, summary } = await (await import("./stacks.ts")).readStacks(dir);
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

  addPublishCommands(noun);

  verb(noun, "status", {
    does: "Show the state of the configuration being served",
    isDefault: true,
  })
    .action(async (options) => {
      const status = await (await server()).configStatus();
      show(options, status, printStatus);
    });

  verb(noun, "orphans", { does: "List what resources left on hosts when they left the policy" })
    .action(async (options) => {
      show(options, await (await server()).listOrphans(), ({ envoys }) => {
        if (envoys.length === 0) return remark("No envoy has orphans.");
        const rows = envoys.flatMap(({ hostname, orphans }) =>
          orphans.map((
            own,
          ) => [hostname, own.resource, own.type, own.subject, relativeTime(own.since)])
        );
        printTable(["ENVOY", "RESOURCE", "TYPE", "LEFT BEHIND", "SINCE"], rows);
      });
    });

  verb(noun, "reload", { does: "Have the server read live/ again" })
    .option("--allow-unmatched", "go on although a matched host would lose its match")
    .action(async (options) => {
      const outcome = await (await server()).reloadConfig({
        allow_unmatched: options.allowUnmatched,
      });
      show(options, outcome, () => printOutcome("Loaded", outcome));
    });

  verb(noun, "confirm", {
    does: "After a restore or a failover, send this tree to hosts that have a later one",
  })
    .option("-y, --yes", "do not ask")
    .action(async (options) => {
      const api = await server();
      const { version, envoys } = await api.configStatus();
      const hosts = `${count(envoys.ahead, "connected host")}, and any that are away,`;
      await confirm(`Take ${hosts} back to version ${version}?`, options);
      const outcome = await api.confirmConfig();
      show(options, outcome, () => printOutcome("Confirmed as", outcome));
    });

  addTraceCommands(noun);
  addHistoryCommands(noun);
}

function printStatus(status: ConfigStatus): void {
  const { healthy, version, files, envoys, last_reload_at, last_error, freeze_until } = status;
  const { orphans, rollout, secrets_problem } = status;
  printFacts({
    Health: healthy ? paint("green", "healthy") : paint("red", "the last load failed"),
    Serving: `version ${version}, ${count(files, "file")}`,
    Frozen: freeze_until && paint("yellow", `until ${freeze_until}`),
    Rollout: rollout && rollout !== "complete"
      ? paint("yellow", `${rollout.replace("_", " ")}; see "muster config rollout"`)
      : undefined,
    Secrets: secrets_problem && paint("red", secrets_problem),
    Ahead: envoys.ahead > 0
      ? paint("yellow", `${count(envoys.ahead, "host")} had a later policy; see "muster doctor"`)
      : undefined,
    "Last load": relativeTime(last_reload_at),
    Envoys: `${envoys.current} of ${envoys.total} have run it; ${
      envoys.total - envoys.matched
    } match no block`,
    Orphans: orphans > 0 ? `${orphans} left on hosts; see "muster config orphans"` : undefined,
  });
  if (last_error) print(`\n${last_error}`);
}
