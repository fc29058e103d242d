import { Argument, type Command } from "commander";
import { countArgument, offsetArgument } from "../lib/command_line.ts";
import { confirm } from "../lib/prompts.ts";
import { print, printJson, printTable, remark } from "../lib/terminal.ts";
import { remarkOnRest, server, show, verb } from "./define.ts";
import { fieldsFrom, listArgument, withFieldOptions } from "./sandgorgon_fields.ts";
import { printAsset, printEvent, stateSpan } from "./sandgorgon_views.ts";

export function addAssetCommands(noun: Command): void {
  verb(noun, "list [text]", {
    does: "List the assets, or those with some text in a serial, model, location or address",
    example: "rack-4 --state available",
  })
    .alias("search")
    .option("--state <state>", "only those in this state")
    .option("--tag <name>", "only those with this tag; may be repeated", listArgument)
    .option("--limit <count>", "at most so many (default: 1000)", countArgument)
    .option("--offset <count>", "after so many", offsetArgument)
    .action(async (q: string | undefined, { state, tag, limit, offset, ...options }) =>
      show(
        options,
        await (await server()).searchAssets({ q, state, tag, limit, offset }),
        ({ assets, total }) => {
          if (assets.length === 0) return remark("There is no such asset.");
          printTable(
            ["SERIAL", "STATE", "MODEL", "LOCATION", "HOSTNAME", "BMC", "TAGS"],
            assets.map((
              { serial, state, model, location, hostname, bmc_type, tags },
            ) => [
              serial,
              stateSpan(state),
              model,
              location,
              hostname ?? "",
              bmc_type,
              tags.join(","),
            ]),
          );
          remarkOnRest(assets.length, total);
        },
      )
    );

  verb(noun, "show <asset>", { does: "Show an asset, by serial or id", example: "7XK2Q93" })
    .action(async (id: string, options) => {
      const asset = await (await server()).getAsset({ id });
      if (options.json) printJson(asset);
      else await printAsset(asset);
    });

  verb(noun, "events <asset>", { does: "Show an asset's history", example: "7XK2Q93" })
    .action(async (assetID: string, options) =>
      show(
        options,
        await (await server()).assetEvents({ assetID }),
        ({ events }) => events.forEach(printEvent),
      )
    );

  withFieldOptions(verb(noun, "set <asset>", {
    does: "Change what is recorded of an asset",
    example: "7XK2Q93 --bmc 10.0.9.7 --bmc-username root --ask-password",
  }))
    .option("--serial <serial>", "correct its serial")
    .action(async (id: string, options) => {
      const fields = { ...await fieldsFrom(options), serial: options.serial };
      show(
        options,
        await (await server()).updateAsset({ id, ...fields }),
        ({ serial }) => print(`Saved ${serial}.`),
      );
    });

  verb(noun, "forget <asset>", {
    does: "Remove an asset and its history. Its certificates stay.",
    example: "7XK2Q93",
  })
    .option("-y, --yes", "do not ask")
    .action(async (id: string, options) => {
      await confirm(`Forget ${id} and its history?`, options);
      show(
        options,
        await (await server()).deleteAsset({ id }),
        ({ serial }) => print(`Forgot ${serial}.`),
      );
    });

  verb(noun, "power <asset>", {
    does: "Ask its BMC whether a machine is on, or switch it",
    example: "7XK2Q93 cycle",
  })
    .addArgument(
      new Argument("[action]", '"off" and "cycle" cut the power, and "shutdown" asks the system')
        .choices(["status", "on", "off", "shutdown", "cycle"]).default("status"),
    )
    .action(async (id: string, action, options) => {
      const api = await server();
      if (action === "status") {
        show(options, await api.assetPower({ id }), ({ power }) => print(power));
      } else {show(options, await api.setAssetPower({ id, action }), () =>
          print(`The BMC accepted "${action}".`));}
    });
}
