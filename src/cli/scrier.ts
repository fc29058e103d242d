import { type Command, Option } from "commander";
import type { RemoteSession } from "../contract/scrier.ts";
import { formatBytes } from "../lib/bytes.ts";
import { countArgument, examples } from "../lib/command_line.ts";
import { print, printTable, relativeTime, remark } from "../lib/terminal.ts";
import { server, show, verb } from "./define.ts";
import { OUTPUT_OPTION, save } from "./saving.ts";

const PORT = ["-p, --port <port>", "the port on the host's loopback", countArgument] as const;
const KEY = ["-i, --key <file>", "an SSH key of yours, or its .pub file"] as const;
const LIMIT = ["--limit <count>", "how many to show", countArgument] as const;

export function addScrierCommands(program: Command): void {
  const noun = program.command("scrier").description("Open a shell or a desktop on a host");

  noun.command("ssh <host> [command...]").description("Open a terminal, as your OS user")
    .option(...PORT).option(...KEY)
    .addHelpText("after", examples("muster scrier ssh web-1", "muster scrier ssh web-1 -- uptime"))
    .action(async (host, words, options) =>
      (await import("./scrier_ssh.ts")).ssh(host, words, options)
    );

  noun.command("proxy <host>").description("Be OpenSSH's ProxyCommand, for ssh, scp and rsync")
    .option(...PORT).option(...KEY)
    .addHelpText("after", examples("scp -o ProxyCommand='muster scrier proxy %h' FILE ann@web-1:"))
    .action(async (host, options) => (await import("./scrier_ssh.ts")).proxy(host, options));

  noun.command("forward <host>").description("Bring a host's desktop to a port of this machine")
    .addOption(
      new Option("--protocol <name>", "what it speaks").choices(["rdp", "vnc"]).default("rdp"),
    )
    .option(...PORT)
    .option("--listen <port>", "the port on 127.0.0.1 (default: a free one)", countArgument)
    .addHelpText("after", examples("muster scrier forward win-1 --listen 13389"))
    .action(async (host, options) => (await import("./scrier_forward.ts")).forward(host, options));

  verb(noun, "sessions", { does: "List your sessions, the open ones first", isDefault: true })
    .option(...LIMIT)
    .action(async (options) =>
      show(
        options,
        await (await server()).listRemoteSessions({ limit: options.limit }),
        ({ sessions }) => {
          if (sessions.length === 0) return remark("You have had no remote session.");
          printTable(
            ["ID", "TO", "STARTED", "STATE"],
            sessions.map((
              own,
            ) => [own.session_id, where(own), relativeTime(own.created_at), stateOf(own)]),
          );
        },
      )
    );

  verb(noun, "status <id>", { does: "Show a session of yours", example: "ID" })
    .action(async (id: string, options) =>
      show(options, await (await server()).remoteSessionStatus({ id }), printSession)
    );

  verb(noun, "close <id>", { does: "End a session of yours", example: "ID" })
    .action(async (id: string, options) =>
      show(options, await (await server()).closeRemoteSession({ id }), printSession)
    );

  verb(noun, "users", { does: "List the admins, and the OS user that each logs in as" })
    .action(async (options) =>
      show(options, await (await server()).listOsUsers(), ({ users }) =>
        printTable(
          ["ADMIN", "OS USER", "STORED KEY"],
          users.map((own) => [own.username, own.os_user || "-", own.has_ssh_key ? "yes" : "no"]),
        ))
    );

  const map = async (
    username: string,
    os_user: string,
    options: { json?: boolean },
  ): Promise<void> =>
    show(options, await (await server()).setOsUser({ username, os_user }), (own) => {
      print(own.username, own.os_user ? ` logs in as ${own.os_user}.` : " has no OS user.");
    });
  verb(noun, "map <admin> <os-user>", { does: "Set whom an admin logs in as", example: "ann ann" })
    .action(map);
  verb(noun, "unmap <admin>", { does: "Take away an admin's OS user", example: "ann" })
    .action((username: string, options) => map(username, "", options));

  verb(noun, "recordings", { does: "List the recordings of terminals" }).option(...LIMIT)
    .action(async (options) =>
      show(
        options,
        await (await server()).listRecordings({ limit: options.limit }),
        ({ recordings }) => {
          if (recordings.length === 0) return remark("There are no recordings.");
          printTable(
            ["ID", "ADMIN", "TO", "STARTED", "SIZE"],
            recordings.map((own) => [
              own.session_id,
              own.username,
              where(own),
              relativeTime(own.created_at),
              formatBytes(own.recording?.bytes ?? 0),
            ]),
          );
        },
      )
    );

  verb(noun, "download <id>", {
    does: "Save a recording, as asciicast",
    example: "ID -o web-1.cast",
  })
    .option(...OUTPUT_OPTION)
    .action(async (id: string, options) =>
      save(await (await server()).downloadRecording({ id }), options)
    );
}

function where({ protocol, os_user, hostname, port }: RemoteSession): string {
  return `${protocol} ${os_user && `${os_user}@`}${hostname}:${port}`;
}

function stateOf({ status, error }: RemoteSession): string {
  return error === undefined ? status : `ended: ${error}`;
}

function printSession(session: RemoteSession): void {
  print(`${where(session)}, ${stateOf(session)}`);
}
