import type { Command } from "commander";
import { formatBytes } from "../lib/bytes.ts";
import { paint, print, printFacts, printTable, relativeTime, remark } from "../lib/terminal.ts";
import { server, show, verb } from "./define.ts";

export function addGitbackCommands(noun: Command): void {
  verb(noun, "fleet", { does: "List the projects, and how many copies each has", isDefault: true })
    .action(async (options) =>
      show(options, await (await server()).gitbackFleet(), ({ projects }) => {
        if (projects.length === 0) return remark("Nobody has founded a project.");
        printTable(
          ["ID", "PROJECT", "SCOPE", "MEMBERS", "COPIES", "SIZE", "PUSHED", "NOTE"],
          projects.map((own) => [
            own.project_id,
            own.owner ? `${own.owner}/${own.handle}` : own.handle,
            own.dr_scope,
            String(own.member_count),
            paint(own.current_copies < 2 ? "yellow" : undefined, String(own.current_copies)),
            formatBytes(own.size_bytes),
            relativeTime(own.last_push_at),
            own.superseded_by ? "closed" : paint("yellow", own.diverged_refs ? "diverged" : ""),
          ]),
        );
      })
    );

  verb(noun, "roster <project>", { does: "List a project's members", example: "PROJECT_ID" })
    .action(async (project_id, options) =>
      show(options, await (await server()).gitbackRoster({ project_id }), (roster) => {
        printFacts({
          Handle: roster.handle,
          Founder: `ed25519:${roster.founder_puddle_pubkey}`,
          Scope: roster.dr_scope,
          "Members' hosts": String(roster.member_fleet_count),
        });
        print();
        printTable(
          ["KEY", "NAME", "ROLE", "STATUS", "EXPIRES", "TOKEN"],
          roster.members.map((own) => [
            ...[own.puddle_pubkey.slice(0, 12), own.name, own.role, own.status],
            ...[relativeTime(own.expires_at), own.token_id],
          ]),
        );
      })
    );
}
