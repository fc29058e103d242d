/** The envoy's commands. Each loads its code only when it is run. */
import { Command, InvalidArgumentError, Option } from "commander";
import { REMOTE_HELPER, SWARM_PORT } from "../../contract/swarm_names.ts";
import { parseAddress } from "../../lib/address.ts";
import {
  addCompletionCommand,
  durationArgument,
  examples,
  fingerprintArgument,
} from "../../lib/command_line.ts";
import { LOG_LEVELS } from "../../lib/log.ts";
import { printJson } from "../../lib/terminal.ts";
import { VERSION } from "../../lib/version.ts";
import type { StateFolder } from "../state/folder.ts";
import { addSwarmCommands } from "./swarm.ts";

const DEFAULT_STATE_DIR = Deno.build.os === "windows"
  ? "C:\\ProgramData\\muster-envoy"
  : "/var/lib/muster-envoy";

/** The program `muster-envoy`. */
export function envoyCommands(): Command {
  return addCompletionCommand(defineEnvoyCommands(new Command("muster-envoy").version(VERSION)));
}

/** Makes `envoy` the envoy's command: the whole program, or `muster envoy`. */
export function defineEnvoyCommands(envoy: Command): Command {
  envoy.description("The agent that keeps this host in its declared state")
    .addOption(
      new Option("--state-dir <dir>", "where the envoy keeps its key and policy")
        .env("MUSTER_STATE_DIR").default(DEFAULT_STATE_DIR),
    )
    .configureHelp({ showGlobalOptions: true });
  const state = async (): Promise<StateFolder> =>
    new (await import("../state/folder.ts")).StateFolder(
      envoy.opts().stateDir || DEFAULT_STATE_DIR,
    );
  const command = (name: string, description: string, example: string): Command =>
    envoy.command(name).description(description)
      .addHelpText("after", examples(`muster-envoy ${name} ${example}`.trimEnd()));

  command(
    "enroll",
    "Join a fleet",
    "--server https://muster.example.org:8443 --ca ca.pem --token T",
  )
    .requiredOption("--server <url>", "the server's API")
    .addOption(new Option("--ca <file>", "the fleet's CA certificate").conflicts("caFingerprint"))
    .option("--ca-fingerprint <sha256>", "or that certificate's fingerprint", fingerprintArgument)
    .addOption(new Option("--token <token>", "an enrolment token").env("MUSTER_ENROLL_TOKEN"))
    .option("--hostname <name>", "the name to enrol under (default: this host's)")
    .option("--force", "take a new identity, although this host has one")
    .action(async (options, self: Command) => {
      if (!options.ca && !options.caFingerprint) {
        self.error("error: give --ca or --ca-fingerprint, so that the server can be verified");
      }
      await (await import("./enroll.ts")).enroll(await state(), options);
    });

  command("run", "Keep this host converged, until stopped", "--state-dir /var/lib/muster-envoy")
    .addOption(
      new Option("--log-level <level>", "how much to log").choices(LOG_LEVELS).default("info"),
    )
    .addOption(new Option("--trial <limit>").argParser(durationArgument).hideHelp())
    .addOption(
      new Option("--swarm-listen <address>", "where peers connect, while the swarm is on")
        .env("MUSTER_SWARM_LISTEN").argParser(listenArgument).default(`:${SWARM_PORT}`),
    )
    .action(async (options) => (await import("./run.ts")).run(await state(), options));

  command("once", "Fetch the policy, converge once, and report", "")
    .option("--json", "print the run as JSON")
    .action(async (options) => (await import("./once.ts")).once(await state(), options));

  command("status", "Show what this envoy is doing", "--json")
    .option("--json", "print it as JSON")
    .action(async (options) => (await import("./status.ts")).status(await state(), options));

  command("traits", "Print what this host reports about itself", "")
    .option("--json", "print it as JSON, which is also the default")
    .action(async () => {
      const { collectTraits } = await import("../traits/collect.ts");
      printJson((await collectTraits("all", await state())).traits);
    });

  command("scan", "Run this host's security scanners now, and print what they found", "lynis")
    .argument("[scanners...]", "lynis, debsecan, clamav, rkhunter or aide (default: all it has)")
    .option("--json", "print it as JSON, which is also the default")
    .action(async (names) => (await import("./scan.ts")).scan(await state(), names));

  command("apply", "Converge on configcrate files, with no server", "nginx.yaml --dry-run")
    .argument("<crates...>", "configcrate files")
    .option("--dry-run", "show what would change, and change nothing")
    .option("--json", "print the run as JSON")
    .action(async (crates, options) => (await import("./apply.ts")).apply(state, crates, options));

  command("pause", "Change nothing for a while", '--for 2h --reason "debugging nginx"')
    .requiredOption("--for <duration>", "how long", durationArgument)
    .requiredOption("--reason <text>", "why, for the audit chain")
    .action(async (options) => (await import("./pause.ts")).pause(await state(), options));

  command("resume", "End a pause", "")
    .action(async () => (await import("./pause.ts")).resume(await state()));

  command("stop", "Stop an envoy that no service manager runs", "")
    .action(async () => (await import("./stop.ts")).stop(await state()));

  command("sanitize", "Destroy all data on disks, and read them back", "/dev/sdb --yes")
    .argument("[disks...]", "their serials or paths")
    .option("--list", "only list this machine's disks")
    .option("-y, --yes", "confirm that their data is to be destroyed")
    .addOption(
      new Option("--minimum <category>", "skip a disk that has no method as good (default: clear)")
        .choices(["clear", "purge"]).conflicts("server"),
    )
    .option("--server <url>", "take orders from a server, with the token in MUSTER_ASSET_TOKEN")
    .option("--ca <file>", "that server's CA certificate")
    .option("--asset <id>", "this machine's asset")
    .option("--json", "print the outcome as JSON")
    .action(async (names, options) => (await import("./sanitize.ts")).sanitize(names, options));

  addSwarmCommands(envoy, state);
  envoy.command("as-user <user>", { hidden: true })
    .action(async (user: string) => (await import("../users/worker.ts")).work(user));
  return envoy;
}

/** This process's arguments, as the command that the executable's name stands for takes them. */
export function envoyArguments(name: string): string[] {
  return name === REMOTE_HELPER ? ["gitback", "remote-helper", "--", ...Deno.args] : Deno.args;
}

function listenArgument(text: string): string {
  const host = parseAddress(text)?.host;
  if (host !== undefined && /^[\d.]*$|:/.test(host)) return text;
  throw new InvalidArgumentError("Give a port, or an IP address and a port: :1531, 10.0.0.5:1531.");
}
