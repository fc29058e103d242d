import type { Command } from "commander";
import { addDocumentCommands } from "./compliance_docs.ts";

export function addComplianceCommands(program: Command): void {
  const noun = program.command("compliance").description("Show controls and keep their evidence");
  addDocumentCommands(noun);
}
