import type { Command } from "commander";
import type { Client } from "../client/client.ts";
import type { AgentUpdate } from "../contract/agent_updates.ts";
import { formatBytes } from "../lib/bytes.ts";
import { countArgument, timeoutArgument } from "../lib/command_line.ts";
import { confirm } from "../lib/prompts.ts";
import { paint, print, printFacts, printTable, remark } from "../lib/terminal.ts";
import { count } from "../lib/text.ts";
import { sleep } from "../lib/timers.ts";
import { server, show, verb } from "./define.ts";

const COLOURS = {
  waiting: "dim",
  updating: "cyan",
  updated: "green",
  failed: "red",
  skipped: "dim",
} as const;

export function addAgentCommands(program: Command): void {
  const noun = program.command("agent").description("Update envoys to a new build");

  verb(noun, "latest", {
    does: "Show the build that the server hands out",
    example: "--arch arm64",
  })
    .option("--os <os>", "linux, darwin or windows (default: linux)")
    .option("--arch <arch>", "amd64 or arm64 (default: amd64)")
    .action(async ({ json, ...platform }) =>
      show({ json }, await (await server()).latestAgent(platform), (release) => {
        const { version, size, sha256, signature } = release;
        printFacts({
          Version: version,
          Size: formatBytes(size),
          "SHA-256": sha256,
          Signature: signature,
        });
      })
    );

  verb(noun, "signing-key", { does: "Print the key that signs builds" })
    .action(async (options) =>
      show(options, await (await server()).agentSigningKey(), (key) => print(key.public_key))
    );

  verb(noun, "update <target>", {
    does: "Have envoys replace themselves: one alone, then in batches. Exits 1 if one fails.",
    example: "'web-*' --batch 5",
  })
    .option("--batch <count>", "how many at once (default: 10)", countArgument)
    .option("--timeout <duration>", "for a new build to check in (default: 2m)", timeoutArgument)
    .option("--detach, --no-wait", "start it, and return")
    .option("-y, --yes", "do not ask")
    .action(async (target: string, { batch, timeout, wait, ...options }) => {
      const api = await server();
      const { hostnames } = await api.matchTarget({ target });
      await confirm(`Update the envoy on ${count(hostnames.length, "host")}?`, options);
      const started = await api.startAgentUpdate({ target, batch, timeout });
      const update = wait ? await follow(api, started) : started;
      show(options, update, printUpdate);
      if (update.status === "halted" || update.status === "cancelled") Deno.exitCode = 1;
    });

  verb(noun, "status", { does: "Show the latest update", isDefault: true })
    .action(async (options) =>
      show(
        options,
        await (await server()).getAgentUpdate(),
        ({ update }) => update ? printUpdate(update) : remark("There has been no update."),
      )
    );

  verb(noun, "cancel", { does: "Start the update on no more hosts" })
    .action(async (options) =>
      show(options, await (await server()).cancelAgentUpdate(), printUpdate)
    );
}

/** Until no host is under way. Those that are away update when they return. */
async function follow(api: Client, started: AgentUpdate): Promise<AgentUpdate> {
  const active = ({ status, reason }: AgentUpdate["hosts"][number]): boolean =>
    status === "updating" || (status === "waiting" && reason === "");
  let [update, told] = [started, 0];
  while (update.hosts.some(active)) {
    await sleep(500);
    const latest = (await api.getAgentUpdate()).update;
    if (latest?.id !== started.id) break;
    update = latest;
    const done = update.hosts.filter(({ status }) => status === "updated").length;
    if (done > told && Deno.stderr.isTerminal()) {
      remark(`${done} of ${update.hosts.length} updated`);
    }
    told = done;
  }
  return update;
}

function printUpdate({ status, target, hosts }: AgentUpdate): void {
  printTable(
    ["HOSTNAME", "STATUS", "REASON"],
    hosts.map(({ hostname, status, reason }) => [hostname, paint(COLOURS[status], status), reason]),
  );
  print(`\nThe update of ${target} is ${status}.`);
}
