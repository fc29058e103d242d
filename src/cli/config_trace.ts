import type { Command } from "commander";
import { misuse } from "../lib/prompts.ts";
import { print, printTable, remark } from "../lib/terminal.ts";
import { count } from "../lib/text.ts";
import { printHolders, printHostTrace, printOutline } from "./config_views.ts";
import { server, show, verb } from "./define.ts";

/** Adds the commands that explain the tree being served. */
export function addTraceCommands(noun: Command): void {
  verb(noun, "trace [hostname]", {
    does: "Explain what a host is given, or who is given a configcrate",
    example: "web-1",
  })
    .option("--configcrate <name>", "alone, who has it; with a hostname, only its part")
    .option("--usercrate <name>", "who has it")
    .option("--include-tree", "add the patterns that give it to no enrolled envoy")
    .action(async (hostname: string | undefined, options) => {
      const { configcrate, usercrate, includeTree: include_tree } = options;
      if (Boolean(hostname || configcrate) === Boolean(usercrate)) {
        throw misuse("Give a hostname, --configcrate or both; or else --usercrate alone.");
      }
      const api = await server();
      const response = await api.traceConfig({ hostname, configcrate, usercrate, include_tree });
      show(options, response, (trace) => {
        if ("subject" in trace) printHolders(trace);
        else if (trace.matched) printHostTrace(trace);
        else print(`No block matches ${hostname}, so its policy is empty.`);
      });
    });

  verb(noun, "tree", { does: "Show the folders and match blocks being served" })
    .action(async (options) => show(options, await (await server()).configTree(), printOutline));

  verb(noun, "search", { does: "Find match patterns", example: "--configcrate nginx --var port" })
    .option("--match <glob>", "whose text matches this")
    .option("--configcrate <name>", "that give this configcrate")
    .option("--var <name>", "that set or inherit this var")
    .action(async (options) => {
      const search = { match: options.match, configcrate: options.configcrate, var: options.var };
      if (!Object.values(search).some(Boolean)) {
        throw misuse("Give at least one of --match, --configcrate and --var.");
      }
      show(options, await (await server()).searchConfig(search), ({ entries }) => {
        if (entries.length === 0) return remark("No pattern was found.");
        printTable(
          ["MATCH", "FOLDER", "CONFIGCRATES"],
          entries.map(({ match, dir, total }) => [match, dir, total.join(", ")]),
        );
      });
    });

  verb(noun, "preview <configcrate>", {
    does: "List the envoys that a change to a configcrate would reach",
    example: "nginx",
  }).action(async (configcrate: string, options) => {
    show(options, await (await server()).previewConfigcrate({ configcrate }), ({ affected }) => {
      for (const { hostname } of affected) print(hostname);
      print(`${configcrate} is given to ${count(affected.length, "envoy")}.`);
    });
  });
}
