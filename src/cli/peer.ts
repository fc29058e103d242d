import type { Command } from "commander";
import type { PeerStatus } from "../contract/peers.ts";
import { confirm } from "../lib/prompts.ts";
import { paint, print, printFacts, printTable, relativeTime } from "../lib/terminal.ts";
import { count } from "../lib/text.ts";
import { server, show, verb } from "./define.ts";

export function addPeerCommands(program: Command): void {
  const noun = program.command("peer").description("See a standby, or have it take over");

  verb(noun, "status", { does: "Show this server's role, and its peers", isDefault: true })
    .action(async (options) => show(options, await (await server()).peerStatus(), printStatus));

  verb(noun, "promote", { does: "Make this server the primary", example: "--yes" })
    .option("-y, --yes", "do not ask")
    .action(async (options) => {
      const api = await server();
      const { role, last_sync_at } = await api.peerStatus();
      const question = `Make this the primary? It last synced ${relativeTime(last_sync_at)}.`;
      if (role === "peer") await confirm(question, options);
      show(options, await api.promotePeer(), () => print("This server is the primary."));
    });
}

function printStatus(status: PeerStatus): void {
  const { role, last_sync_at, files_synced, problem, peers } = status;
  printFacts({
    Role: role === "peer" ? "peer (a standby)" : role,
    Primary: status.primary_address || "none is known",
    Config: `version ${status.config_version}`,
    Synced: role === "peer" ? `${relativeTime(last_sync_at)}, ${count(files_synced, "file")}` : "",
    Problem: problem && paint("red", problem),
    "Set aside": status.set_aside,
    Key: status.public_key,
  });
  print();
  printTable(
    ["PEER", "ROLE", "VERSION", "SEEN", "PROBLEM"],
    peers.map((own) => [
      own.addr,
      own.role ?? paint("red", "no answer"),
      String(own.config_version ?? ""),
      relativeTime(own.last_seen_at),
      own.problem,
    ]),
  );
}
