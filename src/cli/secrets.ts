import type { Command } from "commander";
import type { SecretsStatus } from "../contract/secrets.ts";
import { confirm, interactive } from "../lib/prompts.ts";
import { paint, print, printFacts, printTable, remark } from "../lib/terminal.ts";
import { count } from "../lib/text.ts";
import { server, show, verb } from "./define.ts";
import type { OpenOffline, SecretsSession, StdinOptions } from "./secrets_session.ts";

const STDIN = "--passphrase-stdin";
const TO_OPEN = "with no server running, read the passphrase from the first line of input";

/** `offline` opens a server's secrets directly, for when that server is not running. */
export function addSecretsCommands(program: Command, offline: OpenOffline): void {
  const noun = program.command("secrets").description("Store the secrets that trees name");
  const begin = async (options: StdinOptions): Promise<SecretsSession> =>
    (await import("./secrets_session.ts")).SecretsSession.begin(offline, options);

  verb(noun, "set <path>", {
    does: "Store a secret from standard input, and push it to the envoys that use it",
    example: "db/password < password.txt",
  })
    .option("--exact", "keep the line end of a value that is one line")
    .option(STDIN, TO_OPEN)
    .action(async (path: string, options) => {
      const session = await begin(options);
      const api = await session.opened(path);
      const outcome = await api.setSecret({ path, value: await session.value(options) });
      show(options, outcome, ({ changed, affected }) => {
        const pushed = affected > 0 ? ` It goes to ${count(affected, "envoy")}.` : "";
        print(changed ? `Stored ${path}.${pushed}` : `${path} has that value already.`);
      });
    });

  verb(noun, "get <path>", { does: "Print a secret. This is audited.", example: "db/password" })
    .option(STDIN, TO_OPEN)
    .action(async (path: string, options) => {
      const secret = await (await (await begin(options)).opened(path)).getSecret({ path });
      show(options, secret, ({ value }) => {
        // A pipe gets every byte as it is, and a terminal nothing that could drive it.
        const line = value.replace(/\n$/, "");
        if (Deno.stdout.isTerminal()) print(line);
        else console.log("%s", line);
      });
    });

  verb(noun, "list", { does: "List the paths of the secrets", isDefault: true }).action(async (
    options,
  ) =>
    show(options, await (await begin(options)).api.listSecrets({}), ({ secrets }) => {
      if (secrets.length === 0) {
        return remark('There are none. Store one with "muster secrets set".');
      }
      printTable(
        ["PATH", "IN USE"],
        secrets.map(({ path, in_use }) => [path, in_use ? "yes" : ""]),
      );
    })
  );

  verb(noun, "delete <path>", { does: "Delete a secret", example: "db/old-password" })
    .option("--force", "go on although it is in use")
    .option("-y, --yes", "do not ask, as is also the case without a terminal")
    .option(STDIN, TO_OPEN)
    .action(async (path: string, options) => {
      const api = await (await begin(options)).opened(path);
      if (interactive()) await confirm(`Delete ${path} for good?`, options);
      const outcome = await api.deleteSecret({ path, force: Boolean(options.force) });
      show(options, outcome, () => print(`Deleted ${path}.`));
    });

  verb(noun, "rotated <path>", {
    does: "Say that a secret has changed in the backend, so that its envoys get it now",
    example: "db/password",
  }).action(async (path: string, options) => {
    const outcome = await (await server()).secretRotated({ path });
    show(options, outcome, ({ affected }) => print(`${path} goes to ${count(affected, "envoy")}.`));
  });

  verb(noun, "status", { does: "Show the backend, and whether it is locked" })
    .action(async (options) =>
      show(options, await (await begin(options)).api.secretsStatus({}), printStatus)
    );

  verb(noun, "lock", { does: "Have the server forget the keys. Envoys keep what they have." })
    .option(STDIN, "first put the store under this passphrase, if it has none")
    .action(async (options) => {
      const session = await begin(options);
      if (options.passphraseStdin && !session.status.passphrase) {
        await session.api.rotateSecrets({ new_passphrase: await session.newPassphrase() });
      }
      show(options, await session.running().lockSecrets({}), ({ passphrase }) => {
        print(passphrase ? "Locked." : "Locked. With no passphrase, a restart unlocks it too.");
      });
    });

  verb(noun, "unlock", { does: "Open the store again" })
    .option(STDIN, "read the passphrase from standard input")
    .action(async (options) => {
      const session = await begin(options);
      const status = await session.running().unlockSecrets({
        passphrase: await session.passphrase(),
      });
      show(options, status, () => print("Unlocked."));
    });

  verb(noun, "rotate", { does: "Encrypt the store anew, under a new passphrase or key file" })
    .option("--passphrase", "change to a passphrase, from a key file")
    .option("--no-passphrase", "change to a key file, from a passphrase")
    .option(STDIN, "read the present passphrase, if there is one, and the new one: a line each")
    .action(async (options) => {
      const session = await begin(options);
      const passphrase = await session.passphrase();
      const wanted = options.passphrase ?? (session.status.passphrase || options.passphraseStdin);
      const new_passphrase = wanted ? await session.newPassphrase() : undefined;
      show(options, await session.api.rotateSecrets({ passphrase, new_passphrase }), (status) => {
        print(`Every secret is encrypted anew, under a new ${guardOf(status)}.`);
      });
    });

  verb(noun, "reset", { does: "Give up a store whose passphrase or key is lost, and start afresh" })
    .option("--passphrase", "put the new store under a passphrase")
    .option(STDIN, "read that passphrase from standard input")
    .option("-y, --yes", "do not ask")
    .action(async (options) => {
      await confirm("Every secret will have to be set again. Go on?", options);
      const session = await begin(options);
      const wanted = options.passphrase || options.passphraseStdin;
      const new_passphrase = wanted ? await session.newPassphrase() : undefined;
      show(options, await session.api.resetSecrets({ confirm: true, new_passphrase }), (done) => {
        print(`The store is empty, under a ${guardOf(done)}. The old one is in ${done.set_aside}.`);
      });
    });
}

function guardOf({ passphrase }: SecretsStatus): string {
  return passphrase ? "passphrase" : "key file";
}

function printStatus(status: SecretsStatus): void {
  const local = status.backend === "local";
  printFacts({
    Backend: local ? `local, under a ${guardOf(status)}` : status.backend,
    State: !local ? "" : status.locked ? paint("yellow", "locked") : paint("green", "unlocked"),
    Problem: status.problem && paint("red", status.problem),
  });
}
