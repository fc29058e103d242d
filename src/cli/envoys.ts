import { type Command, Option } from "commander";
import type { Client } from "../client/client.ts";
import { timestamp } from "../lib/clock.ts";
import { countArgument, durationArgument, timeArgument } from "../lib/command_line.ts";
import { parseDuration } from "../lib/duration.ts";
import { confirm, misuse } from "../lib/prompts.ts";
import { print, printJson, printTable } from "../lib/terminal.ts";
import { count } from "../lib/text.ts";
import { server, show, verb } from "./define.ts";
import { addSnapshotCommands } from "./envoy_snapshots.ts";
import { printEnvoy, printEnvoys, printRuns } from "./envoy_views.ts";

export function addEnvoysCommands(program: Command): void {
  const noun = program.command("envoys")
    .description("See and manage the fleet. An envoy is named by its hostname or its id.");
  addReading(noun);
  addChanging(noun);
  addSnapshotCommands(noun);
}

function addReading(noun: Command): void {
  verb(noun, "list", { does: "List the fleet", isDefault: true, example: "--include-revoked" })
    .option("--include-revoked", "list revoked envoys too")
    .action(async (options) => {
      const whole = await wholeFleet(await server(), options.includeRevoked);
      show(options, whole, ({ envoys }) => printEnvoys(envoys));
    });

  verb(noun, "show <envoy>", { does: "Show an envoy and its latest run", example: "web-1" })
    .action(async (id: string, { json }) => {
      const api = await server();
      const envoy = await api.getEnvoy({ id });
      if (json) return printJson(envoy);
      printEnvoy(envoy, (await api.listRuns({ id, limit: 1 })).runs[0]);
    });

  verb(noun, "runs <envoy>", { does: "List an envoy's runs, newest first", example: "web-1 -v" })
    .option("--limit <count>", "how many", countArgument)
    .option("-v, --verbose", "show each run's changes and diffs")
    .action(async (id: string, options) => {
      const response = await (await server()).listRuns({ id, limit: options.limit });
      show(options, response, ({ runs }) => printRuns(runs, options));
    });

  verb(noun, "traits <envoy>", { does: "Show what a host reports about itself", example: "web-1" })
    .action(async (hostname: string, options) =>
      show(
        options,
        await (await server()).getTraits({ hostname }),
        ({ traits }) => printJson(traits),
      )
    );

  verb(noun, "pubkeys", { does: "List each envoy's public key" }).action(async (options) =>
    show(options, await (await server()).fleetPublicKeys(), (keys) => {
      printTable(["HOSTNAME", "ED25519 KEY"], Object.entries(keys));
    })
  );
}

function addChanging(noun: Command): void {
  verb(noun, "tag <envoy> [tags...]", {
    does: "Add tags to an envoy, or with none given, show them",
    example: "web-1 canary eu-west",
  })
    .addOption(new Option("--remove", "remove these tags instead").conflicts("set"))
    .option("--set", "make these the only tags; with none given, clear them")
    .action(async (id: string, given: string[], options) => {
      const api = await server();
      let response = await api.getTags({ id });
      if (given.length > 0 || options.set) {
        const kept = options.set ? [] : response.tags.filter((tag) => !given.includes(tag));
        response = await api.setTags({ id, tags: options.remove ? kept : [...kept, ...given] });
      }
      show(options, response, ({ tags }) => tags.forEach((tag) => print(tag)));
    });

  verb(noun, "maintenance <envoy>", {
    does: "Have an envoy check in and change nothing for a while",
    example: "web-1 --for 2h",
  })
    .addOption(
      new Option("--for <duration>", "for how long").argParser(durationArgument)
        .conflicts(["until", "clear"]),
    )
    .addOption(
      new Option("--until <time>", "until an RFC 3339 time").argParser(timeArgument).conflicts(
        "clear",
      ),
    )
    .option("--clear", "end it now")
    .action(async (id: string, options) => {
      const until = options.for
        ? timestamp(Date.now() + parseDuration(options.for)!)
        : options.until;
      if (!until && !options.clear) throw misuse("Give --for, --until or --clear.");
      const api = await server();
      const response =
        await (until ? api.setMaintenance({ id, until }) : api.clearMaintenance({ id }));
      show(options, response, ({ until }) => {
        print(until ? `${id} is in maintenance until ${until}.` : `${id} is out of maintenance.`);
      });
    });

  verb(noun, "update [envoy]", { does: "Make envoys converge now", example: "--all" })
    .option("--all", "every envoy")
    .action(async (id: string | undefined, options) => {
      if (Boolean(id) === Boolean(options.all)) throw misuse("Name one envoy, or give --all.");
      const api = await server();
      show(options, await (id ? api.updateEnvoy({ id }) : api.updateAllEnvoys()), (response) => {
        print(`Asked ${count(response.count, "envoy")} to converge.`);
      });
    });

  verb(noun, "revoke <envoy>", { does: "Cut an envoy off for good", example: "web-1 --yes" })
    .option("-y, --yes", "do not ask")
    .action(async (reference: string, options) => {
      const api = await server();
      const { id, hostname } = await api.getEnvoy({ id: reference });
      await confirm(`Revoke ${hostname}? It must enrol again to come back.`, options);
      show(options, await api.revokeEnvoy({ id }), () => print(`Revoked ${hostname}.`));
    });
}

/** Every page of the list, as one. */
export async function wholeFleet(
  api: Client,
  includeRevoked = false,
): ReturnType<Client["listEnvoys"]> {
  let whole = await api.listEnvoys({ includeRevoked });
  while (whole.hasMore) {
    const page = await api.listEnvoys({ includeRevoked, offset: whole.nextOffset, limit: 5000 });
    const envoys = [...whole.envoys, ...page.envoys];
    whole = { ...page, envoys, offset: 0, limit: envoys.length };
  }
  return whole;
}
