import type { Command } from "commander";
import { addAssetCommands } from "./sandgorgon_assets.ts";
import { addBootCommands } from "./sandgorgon_boot.ts";
import { addImportCommand } from "./sandgorgon_import.ts";
import { addMoveCommands } from "./sandgorgon_moves.ts";
import { addPaperCommands } from "./sandgorgon_papers.ts";

export function addSandgorgonCommands(program: Command): void {
  const noun = program.command("sandgorgon")
    .description("Take bare metal from delivery to certified wipe (needs sandgorgon.enabled)");
  addAssetCommands(noun);
  addImportCommand(noun);
  addMoveCommands(noun);
  addBootCommands(noun);
  addPaperCommands(noun);
}
