import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Command } from "commander";
import type { Folders } from "../contract/spanner_stacks.ts";
import { examples } from "../lib/command_line.ts";
import { MusterError } from "../lib/errors.ts";
import { confirm } from "../lib/prompts.ts";
import { print } from "../lib/terminal.ts";
import { server, show, verb } from "./define.ts";
import type { FolderFlags } from "./spanner_ops_puddle.ts";

const views = (): Promise<typeof import("./spanner_spread.ts")> => import("./spanner_spread.ts");

export function addStacksCommands(spanner: Command): void {
  const noun = spanner.command("stacks").description("Have a publish on any bolt reach all");

  verb(noun, "status", {
    does: "Show which bolts serve the head, and any conflict",
    isDefault: true,
  })
    .action(async (options) =>
      show(options, await (await server()).stacksStatus(), (await views()).printStacks)
    );

  verb(noun, "init", { does: "Share the tree that this bolt serves" })
    .action(async (options) => {
      const status = await (await server()).initStacks(await foldersOf(spanner.opts()));
      show(options, status, (await views()).printStacks);
    });

  verb(noun, "join", { does: "Serve the shared stacks, in place of this bolt's own" })
    .action(async (options) => {
      const status = await (await server()).joinStacks(await foldersOf(spanner.opts()));
      show(options, status, (await views()).printStacks);
    });

  noun.command("get <commit> <dir>").description("Save a commit's tree in a new folder")
    .addHelpText("after", examples("muster spanner stacks get 3f9a1c0d22be crossed"))
    .action(async (commit: string, dir: string) => {
      if (existsSync(dir)) throw new MusterError("conflict", `${dir} is there already`);
      const { body } = await (await server()).downloadCommit({ commit });
      await (await import("../policy/tree/archive.ts")).unpackTree(body!, dir);
      print(`Saved ${commit} in ${dir}.`);
    });

  verb(noun, "resolve", { does: "Close every conflict, and keep what is served", example: "--yes" })
    .option("-y, --yes", "do not ask")
    .action(async (options) => {
      await confirm(
        "Keep what is served, and flag the publishes that crossed it no more?",
        options,
      );
      show(options, await (await server()).resolveStacks(), (await views()).printStacks);
    });
}

async function foldersOf(
  { keyFile, secretsDir, opsPuddleDir, puddleDir }: FolderFlags,
): Promise<Folders> {
  return {
    key_file: keyFile && resolve(keyFile),
    secrets_dir: secretsDir && resolve(secretsDir),
    ops_puddle_dir: opsPuddleDir && resolve(opsPuddleDir),
    member_pubkey: puddleDir && (await import("./spanner_ops_desk.ts")).keyOfPuddle(puddleDir),
  };
}
