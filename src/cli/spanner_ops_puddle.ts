import { type Command, Option } from "commander";
import type { opsPuddleApi, OpsPuddleStatus } from "../contract/ops_puddle.ts";
import type { BodyOf, ResponseOf } from "../contract/route.ts";
import { fingerprintArgument } from "../lib/command_line.ts";
import { askSecret } from "../lib/prompts.ts";
import { print, printFacts, printTable, relativeTime, remark } from "../lib/terminal.ts";
import { show, verb } from "./define.ts";

type Api = typeof opsPuddleApi;

/** The ops-puddle's routes, or the same done directly on its folder. */
export interface OpsPuddleDesk {
  status(): OpsPuddleStatus | Promise<OpsPuddleStatus>;
  init(body: BodyOf<Api["initOpsPuddle"]>): OpsPuddleStatus | Promise<OpsPuddleStatus>;
  pair(): ResponseOf<Api["pairOpsPuddle"]> | Promise<ResponseOf<Api["pairOpsPuddle"]>>;
  join(body: BodyOf<Api["joinOpsPuddle"]>): Promise<OpsPuddleStatus>;
}

/** The flags of `muster spanner`. */
export interface FolderFlags {
  keyFile?: string;
  secretsDir?: string;
  opsPuddleDir?: string;
  puddleDir?: string;
}

/** Gives `undefined` where a server should be asked. */
export type OpenOpsPuddle = (
  root: string | undefined,
  choices: FolderFlags & { passphraseStdin?: boolean; publicOnly: boolean },
) => Promise<OpsPuddleDesk | undefined>;

const PASSPHRASE = ["--passphrase-stdin", "with no server running: that of the secrets"] as const;

export function addOpsPuddleCommands(spanner: Command, openOffline: OpenOpsPuddle): void {
  const noun = spanner.command("ops-puddle").description("Share one key among several servers");
  const parts = (): Promise<typeof import("./spanner_ops_desk.ts")> =>
    import("./spanner_ops_desk.ts");
  const desk = async (options: object, publicOnly = false): Promise<OpsPuddleDesk> =>
    (await parts()).findDesk(openOffline, { ...spanner.opts(), ...options, publicOnly });

  verb(noun, "status", { does: "Show its name, key and members", isDefault: true })
    .action(async (options) =>
      show(options, await (await desk(options, true)).status(), printPuddle)
    );

  verb(noun, "init <friendly-name>", { does: "Make one on this server", example: "acme-ops" })
    .option(...PASSPHRASE)
    .action(async (friendly_name: string, options) => {
      const body = (await parts()).bodyFor("initOpsPuddle", { friendly_name }, spanner.opts());
      show(options, await (await desk(options)).init(body), printPuddle);
    });

  verb(noun, "pair", { does: "Make a code with which one other server can join" })
    .option(...PASSPHRASE)
    .action(async (options) =>
      show(options, await (await desk(options)).pair(), ({ code, expires_at }) => {
        print(code);
        remark(
          `It is good once, and expires ${relativeTime(expires_at)}. On the other server, run:`,
        );
        remark("  muster spanner ops-puddle join --from URL --code CODE");
      })
    );

  verb(noun, "join", {
    does: "Join another server's",
    example: "--from https://a.example.org:8443 --code CODE --token-stdin",
  })
    .requiredOption("--from <url>", "the server that made the code")
    .requiredOption("--code <code>", "the pair code")
    .option("--token <token>", "an admin's token for that server (default: ask)")
    .addOption(
      new Option("--token-stdin", "read it from standard input")
        .conflicts(["token", "passphraseStdin"]),
    )
    .option("--ca <file>", "that server's CA, unless it is a bolt of this spanner")
    .addOption(
      new Option("--ca-fingerprint <sha256>", "or that CA's fingerprint")
        .argParser(fingerprintArgument).conflicts("ca"),
    )
    .option(...PASSPHRASE)
    .action(async (options) => {
      const { from: from_addr, code } = options;
      const flag = { name: "--token-stdin", given: options.tokenStdin };
      const token: string = options.token ??
        await askSecret("token", flag, `An admin's token for ${from_addr}`);
      const ca = options.ca ?? options.caFingerprint
        ? await (await import("../client/trusted_ca.ts")).trustedCa(from_addr, options)
        : undefined;
      const given = { from_addr, code, token: token.trim(), ca };
      const body = (await parts()).bodyFor("joinOpsPuddle", given, spanner.opts());
      show(options, await (await desk(options)).join(body), printPuddle);
    });
}

function printPuddle(status: OpsPuddleStatus): void {
  if (!status.initialized) return print("This server is no member of an ops-puddle.");
  printFacts({
    Name: status.friendly_name,
    Key: status.pubkey,
    Pairing: status.pair_pending ? "a code is on offer" : "",
  });
  print();
  printTable(
    ["MEMBER", "JOINED", "NOTES"],
    status.members.map(({ pubkey, joined_at }) => [
      pubkey,
      relativeTime(joined_at),
      pubkey === status.member_pubkey ? "this server" : "",
    ]),
  );
}
