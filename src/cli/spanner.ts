import { type Command, InvalidArgumentError } from "commander";
import type { Move } from "../contract/spanner.ts";
import { parseAddress } from "../lib/address.ts";
import { durationArgument, examples } from "../lib/command_line.ts";
import { parseDuration, SECOND } from "../lib/duration.ts";
import { confirm, interactive } from "../lib/prompts.ts";
import { print, printJson, relativeTime, remark, warn } from "../lib/terminal.ts";
import { count } from "../lib/text.ts";
import { type JsonOption, server, show, verb } from "./define.ts";
import { addOpsPuddleCommands, type OpenOpsPuddle } from "./spanner_ops_puddle.ts";
import { addStacksCommands } from "./spanner_stacks.ts";

const views = (): Promise<typeof import("./spanner_views.ts")> => import("./spanner_views.ts");
const setup = (): Promise<typeof import("./spanner_setup.ts")> => import("./spanner_setup.ts");

export function addSpannerCommands(program: Command, openOpsPuddle: OpenOpsPuddle): void {
  const noun = program.command("spanner").description("Run several servers as one fleet")
    .option("--key-file <file>", "for the ops-puddle: the secrets' key (default: the server's)")
    .option(
      "--secrets-dir <dir>",
      "for the ops-puddle: the secrets' folder (default: the server's)",
    )
    .option("--ops-puddle-dir <dir>", "the ops-puddle's folder (default: the server's)")
    .option("--puddle-dir <dir>", "a puddle under whose key this server joins the ops-puddle")
    .configureHelp({ showGlobalOptions: true })
    .hook("preSubcommand", (_, chosen) => {
      if (["ops-puddle", "stacks"].includes(chosen.name())) return;
      if (Object.keys(noun.opts()).length === 0) return;
      warn(
        "this command opens no folder, so those flags do nothing",
      );
    });

  verb(noun, "status", { does: "Show this server's role, and every bolt", isDefault: true })
    .action(async (options) =>
      show(options, await (await server()).spannerStatus(), (await views()).printStatus)
    );

  verb(noun, "init", { does: "Found a spanner, with this server as its first bolt" })
    .action(async (options) =>
      show(options, await (await server()).initSpanner(), ({ spanner_id, bolt_id }) => {
        print(`Founded ${spanner_id}, as the bolt ${bolt_id}.`);
        remark('"muster spanner bolt invite" lets another server in.');
      })
    );

  verb(noun, "envoys [text]", { does: "List the envoys of every bolt", example: "web-" })
    .action(async (q: string | undefined, options) => {
      const api = await server();
      const { printEnvoys, wholeList } = await views();
      const list = await wholeList((page) => api.spannerEnvoys({ q, ...page }));
      show(options, list, ({ envoys, bolts }) => printEnvoys(envoys, bolts));
    });

  const bolt = noun.command("bolt").description("Admit, see, drain and remove bolts");
  bolt.action(() => bolt.help());
  addRosterCommands(bolt);
  addBoltCommands(bolt);
  addMoveCommands(bolt);
  addOpsPuddleCommands(noun, openOpsPuddle);
  addStacksCommands(noun);
}

function addRosterCommands(bolt: Command): void {
  verb(bolt, "list", { does: "Show the roster" })
    .action(async (options) =>
      show(options, await (await server()).spannerRoster(), (await views()).printRoster)
    );

  verb(bolt, "invite", { does: "Make an invite for one server", example: "--out invite.txt" })
    .option("--expires-in, --ttl <duration>", "how long it is good for", durationArgument, "24h")
    .option("--output, --out <path>", "save it there, readable by you alone")
    .action(async (options) => {
      const ttl_seconds = Math.ceil(parseDuration(options.ttl)! / SECOND);
      const invite = await (await server()).inviteBolt({ ttl_seconds });
      if (options.out) (await setup()).saveText(options.out, `${invite.bundle}\n`);
      show(options, invite, ({ bundle, from_addr, expires_at }) => {
        if (!options.out) print(bundle);
        remark(`It admits one server, and expires ${relativeTime(expires_at)}. There, run:`);
        remark(`  muster spanner bolt join --from ${from_addr} --code ${options.out ?? "INVITE"}`);
      });
    });

  verb(bolt, "join", {
    does: "Join the spanner that an invite is from",
    example: "--from https://a.example.org:8443 --code invite.txt",
  })
    .requiredOption("--from <url>", "the bolt that made the invite")
    .requiredOption("--code <bundle>", 'the invite, or a file that holds it, or "-" for stdin')
    .action(async (options) => {
      const bundle = await (await setup()).inviteIn(options.code);
      const joined = await (await server()).joinSpanner({ from_addr: options.from, bundle });
      show(options, joined, ({ spanner_id, bolt_id, roster }) => {
        const live = roster.filter(({ status }) => status === "live").length;
        print(`Joined ${spanner_id} as ${bolt_id}. It has ${count(live, "bolt")}.`);
      });
    });

  bolt.command("add <bolt-id>").description("Print a server.yaml for a new bolt")
    .requiredOption("--addr <host:port>", "where its API will be", addressArgument)
    .requiredOption("--patterns <globs>", "the hostnames that it will own, with commas between")
    .option("-o, --output <path>", "save it there")
    .addHelpText(
      "after",
      examples('muster spanner bolt add eu --addr eu.example.org:8443 --patterns "*.eu"'),
    )
    .action(async (id: string, options) => {
      const { sampleSettings, saveText } = await setup();
      const text = sampleSettings(await (await server()).spannerStatus(), { ...options, id });
      if (options.output) saveText(options.output, text);
      else print(text.trimEnd());
    });
}

function addBoltCommands(bolt: Command): void {
  verb(bolt, "show <bolt-id>", { does: "Show one bolt", example: "eu" })
    .action(async (id: string, options) =>
      show(options, await (await server()).getBolt({ id }), (await views()).printBolt)
    );

  verb(bolt, "envoys <bolt-id>", { does: "List a bolt's envoys", example: "eu" })
    .action(async (id: string, options) => {
      const api = await server();
      const { printEnvoys, wholeList } = await views();
      const list = await wholeList((page) => api.boltEnvoys({ id, ...page }));
      show(options, list, (own) => printEnvoys(own.envoys, [own]));
    });

  verb(bolt, "runs <bolt-id>", { does: "List a bolt's latest runs", example: "eu" })
    .action(async (id: string, options) =>
      show(options, await (await server()).boltRuns({ id }), (await views()).printRuns)
    );

  verb(bolt, "push <bolt-id>", { does: "Make a bolt's envoys converge now", example: "eu" })
    .option("--envoy-id <envoy>", "only this one, by id or hostname")
    .action(async (id: string, options) => {
      const pushed = await (await server()).pushBolt({ id, envoy_id: options.envoyId });
      show(options, pushed, (own) => print(`Told ${count(own.count, "envoy")} to converge.`));
    });
}

function addMoveCommands(bolt: Command): void {
  const report = async (options: JsonOption, response: object, moves: Move[]): Promise<void> => {
    if (options.json) printJson(response);
    else (await views()).printMoves(moves);
    if (moves.some(({ status }) => status !== "moved")) Deno.exitCode = 1;
  };
  const TO = [
    "--to <bolt-id>",
    "where its envoys go (default: by the other bolts' patterns)",
  ] as const;

  verb(bolt, "reassign <envoy-id>", {
    does: "Move an envoy, given by id or hostname, to another bolt",
    example: "web-1 --from us --to eu",
  })
    .requiredOption("--from <bolt-id>", "the bolt that has it")
    .requiredOption("--to <bolt-id>", "the bolt that is to have it")
    .action(async (envoy_id: string, options) => {
      const { from: from_bolt_id, to: to_bolt_id } = options;
      const move = await (await server()).reassignEnvoy({ envoy_id, from_bolt_id, to_bolt_id });
      await report(options, move, [move]);
    });

  verb(bolt, "drain <bolt-id>", { does: "Move every envoy off a bolt", example: "us --to eu" })
    .option(...TO)
    .option("-y, --yes", "do not ask")
    .action(async (id: string, options) => {
      await confirm(`Move every envoy off the bolt ${id}?`, options);
      const drained = await (await server()).drainBolt({ id, to_bolt_id: options.to });
      await report(options, drained, drained.moves);
    });

  verb(bolt, "remove <bolt-id>", { does: "Drain a bolt, and revoke it", example: "us --to eu" })
    .option(...TO)
    .option("--force", "revoke one that is lost or not trusted, and move nothing")
    .option("-y, --yes", "do not ask. Without a terminal, only --force needs it")
    .action(async (id: string, options) => {
      const { to: to_bolt_id, force } = options;
      const cost = force ? ", leaving its envoys behind" : ", after moving its envoys";
      if (force || interactive()) await confirm(`Remove the bolt ${id} for good${cost}?`, options);
      const removed = await (await server()).removeBolt({ id, to_bolt_id, force });
      if (options.json || !force) await report(options, removed, removed.moves);
      if (options.json) return;
      print(`Removed the bolt ${removed.bolt_id}.`);
      if (!force) {
        remark(
          "Keep it running for any envoy that has been away since before its new bolt joined.",
        );
      }
    });
}

function addressArgument(text: string): string {
  if (parseAddress(text)?.host) return text;
  throw new InvalidArgumentError("Give a host and a port, such as eu.example.org:8443.");
}
