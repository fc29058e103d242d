import type { Command } from "commander";
import { formatBytes } from "../lib/bytes.ts";
import { countArgument } from "../lib/command_line.ts";
import { confirm, interactive } from "../lib/prompts.ts";
import { paint, print, printTable, relativeTime, remark } from "../lib/terminal.ts";
import { listSome } from "../lib/text.ts";
import { remarkOnRest, server, show, verb } from "./define.ts";

/** Adds the commands that undo what Muster did to one file on one host. */
export function addSnapshotCommands(noun: Command): void {
  verb(noun, "snapshots <envoy> [path]", {
    does: "List what files were before Muster changed them",
    example: "web-1 /etc/nginx",
  })
    .option("--limit <count>", "how many to list (default: 100)", countArgument)
    .action(async (id: string, path: string | undefined, options) => {
      const listing = await (await server()).listSnapshots({ id, path, limit: options.limit });
      show(options, listing, ({ snapshots, total }) => {
        if (total === 0) return remark(`${id} has no such snapshot.`);
        printTable(
          ["SNAPSHOT", "TAKEN", "PATH", "WAS", "CHANGED BY"],
          snapshots.map(({ id, taken_at, path, existed, size, mode, resource }) => [
            id,
            relativeTime(taken_at),
            path,
            existed
              ? `${formatBytes(size)}, ${mode.toString(8).padStart(4, "0")}`
              : paint("dim", "not there"),
            resource,
          ]),
        );
        remarkOnRest(snapshots.length, total);
      });
    });

  verb(noun, "restore <envoy> <snapshot>", {
    does: "Put a file back as it was",
    example: "web-1 3f9c2a71d0be",
  })
    .option("-y, --yes", "do not ask, as is also the case without a terminal")
    .action(async (id: string, snapshot: string, options) => {
      if (interactive()) await confirm(`Restore snapshot ${snapshot} on ${id}?`, options);
      const outcome = await (await server()).restoreSnapshot({ id, snapshot });
      show(options, outcome, ({ snapshot: { path, existed, taken_at }, held_resources }) => {
        print(`${existed ? "Restored" : "Removed"} ${path} on ${id}, as it was at ${taken_at}.`);
        if (held_resources.length === 0) return;
        const until = `a new policy, or "muster envoys update ${id}"`;
        print(`It stays so, and ${listSome(held_resources)} is skipped, until ${until}.`);
      });
    });
}
