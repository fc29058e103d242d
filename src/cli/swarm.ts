import type { Command } from "commander";
import { formatBytes } from "../lib/bytes.ts";
import { paint, print, printTable, remark } from "../lib/terminal.ts";
import { listSome } from "../lib/text.ts";
import { server, show, verb } from "./define.ts";
import { addCuratorCommands } from "./swarm_curator.ts";
import { addFilecastCommands } from "./swarm_filecast.ts";
import { addFolderCommands } from "./swarm_folders.ts";
import { addGitbackCommands } from "./swarm_gitback.ts";
import { addPoolqCommands } from "./swarm_poolq.ts";

export function addSwarmCommands(program: Command): void {
  const swarm = program.command("swarm").description("Content that envoys pass among themselves");

  verb(swarm, "status", { does: "List the envoys in the swarm", isDefault: true }).action(async (
    options,
  ) =>
    show(options, await (await server()).swarmStatus({ limit: 5000 }), (status) => {
      if (status.total === 0) return remark("No envoy is in the swarm. See swarm.enabled.");
      printTable(
        ["HOSTNAME", "ADDRESS", "STORED", "SUBSYSTEMS", "PROBLEM"],
        status.envoys.map(({ hostname, address, store_bytes, subsystems, connected, problem }) => [
          hostname,
          address ?? "",
          formatBytes(store_bytes),
          subsystems.join(","),
          connected ? paint("red", problem) : paint("yellow", "not connected"),
        ]),
      );
      print(
        `${status.listening} of ${status.total} listen. The server has sent ${
          formatBytes(status.origin_bytes)
        }.`,
      );
    })
  );
  addFilecastCommands(swarm.command("filecast").description("Send a file to many hosts"));
  addPuddleCommands(swarm.command("puddle").description("People's identities"));
  addCuratorCommands(swarm.command("curator").description("Signed artifacts"));
  addPoolqCommands(swarm.command("poolq").description("Ordered logs"));
  addGitbackCommands(swarm.command("gitback").description("People's git projects"));
  addFolderCommands(swarm);
}

function addPuddleCommands(noun: Command): void {
  const colours = { healthy: "green", warning: "yellow", degraded: "red" } as const;
  verb(noun, "fleet", { does: "List the puddles, where each is, and its health", isDefault: true })
    .action(async (options) =>
      show(options, await (await server()).puddleFleet(), ({ puddles }) => {
        if (puddles.length === 0) return remark("Nobody has a puddle.");
        printTable(
          ["KEY", "NAME", "WHERE", "HEALTH", "REASONS"],
          puddles.map(({ puddle_pubkey, owner, envoys, health: { band, reasons } }) => [
            puddle_pubkey.slice(0, 12),
            owner,
            listSome(envoys.map(({ user, hostname }) => `${user}@${hostname}`), 3),
            paint(colours[band], band),
            reasons.join("; "),
          ]),
        );
      })
    );

  verb(noun, "names", { does: "List the names that puddles have claimed, verifying each" })
    .action(async (options) => {
      const { claimantsOf } = await import("../swarm/identity.ts");
      show(options, await (await server()).puddleNames(), ({ names }) => {
        const rows = Object.entries(names).flatMap(([name, claims]) =>
          claimantsOf(name, claims).map(({ body }, _, all) => [
            name,
            `ed25519:${body.puddle_pubkey}`,
            all.length > 1 ? paint("red", "contested") : "",
          ])
        );
        if (rows.length === 0) remark("No name has been claimed.");
        else printTable(["NAME", "KEY", ""], rows);
      });
    });
}
