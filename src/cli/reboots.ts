import type { Command } from "commander";
import { print, printTable, relativeTime, remark } from "../lib/terminal.ts";
import { server, show, verb } from "./define.ts";

export function addRebootsCommands(program: Command): void {
  const noun = program.command("reboots").description("Follow the reboots that policies ask for");

  verb(noun, "list", {
    does: "List the hosts that have a turn, and those that wait",
    isDefault: true,
  })
    .action(async (options) =>
      show(options, await (await server()).listReboots(), ({ reboots }) => {
        if (reboots.length === 0) return remark("No host is rebooting or waiting to.");
        printTable(
          ["HOSTNAME", "GROUP", "PHASE", "SINCE", "REASON", "PROBLEM"],
          reboots.map(({ hostname, group, phase, granted_at, asked_at, reason, problem }) => [
            hostname,
            group,
            granted_at && phase === "waiting" ? "has its turn" : phase,
            relativeTime(granted_at ?? asked_at),
            reason,
            problem,
          ]),
        );
      })
    );

  verb(noun, "release <envoy>", {
    does: "End a host's turn, or its wait, so that the next host may go",
    example: "web-1",
  })
    .action(async (id: string, options) =>
      show(options, await (await server()).releaseReboot({ id }), ({ hostname }) => {
        print(`Released ${hostname}.`);
      })
    );
}
