import type { Command } from "commander";
import type { FolderKind } from "../contract/swarm_sync.ts";
import { formatBytes } from "../lib/bytes.ts";
import { countArgument, offsetArgument } from "../lib/command_line.ts";
import { paint, printTable, relativeTime, remark } from "../lib/terminal.ts";
import { count } from "../lib/text.ts";
import { remarkOnRest, server, show, verb } from "./define.ts";

export function addFolderCommands(swarm: Command): void {
  add(swarm.command("longdrawer").description("People's synced folders"), "longdrawer");
  add(swarm.command("lockbox").description("People's encrypted folders"), "lockbox");
}

function add(noun: Command, kind: FolderKind): void {
  verb(noun, "fleet", { does: "List each puddle's folder on each host", isDefault: true })
    .action(async (options) =>
      show(options, await (await server())[`${kind}Fleet`](), ({ meshes }) => {
        if (meshes.length === 0) return remark(`Nobody has a ${kind}.`);
        printTable(
          ["PUDDLE", "WHERE", "STATE", "FILES", "SIZE", "NOTE"],
          meshes.flatMap(({ owner, puddle_pubkey, in_sync, envoys }) =>
            envoys.map((own) => [
              owner || puddle_pubkey.slice(0, 12),
              `${own.user}@${own.hostname}`,
              own.status === "offline" ? paint("yellow", "offline") : own.state,
              String(own.file_count),
              formatBytes(own.total_bytes),
              [
                !in_sync && "differs",
                own.unlocked && "unlocked",
                own.conflict_count > 0 && count(own.conflict_count, "conflict"),
                own.problem_count > 0 && count(own.problem_count, "problem"),
              ].filter(Boolean).join(", "),
            ])
          ),
        );
      })
    );

  verb(noun, "files <envoy> <user>", {
    does: "List a user's files on a host",
    example: "web-1 ada",
  })
    .option("--limit <count>", "at most this many (default: 500)", countArgument)
    .option("--offset <count>", "after this many", offsetArgument)
    .action(async (id, user, { json, limit, offset }) => {
      const list = await (await server())[`${kind}Files`]({ id, user, limit, offset });
      show({ json }, list, ({ total, files }) => {
        printTable(
          [kind === "lockbox" ? "ID" : "PATH", "SIZE", "MODIFIED"],
          files.map((own) => [
            "id" in own ? own.id : own.path,
            formatBytes(own.size),
            relativeTime(own.modified_at),
          ]),
        );
        remarkOnRest(files.length, total);
      });
    });
}
