import type { Command } from "commander";
import type { Diagnosis } from "../contract/doctor.ts";
import { examples } from "../lib/command_line.ts";
import { MusterError, STATUS } from "../lib/errors.ts";
import { paint, print } from "../lib/terminal.ts";
import { server, show } from "./define.ts";

/** Examines the folder of a server that gave no answer, and is told why it gave none. */
export type ExamineFolder = (root: string, silence: string) => Promise<Diagnosis>;

const COLOURS = {
  pass: "green",
  warn: "yellow",
  fail: "red",
  skip: "dim",
  healthy: "green",
  degraded: "yellow",
  unhealthy: "red",
} as const;

export function addDoctorCommand(program: Command, examineFolder: ExamineFolder): void {
  program.command("doctor")
    .description("Check the server and the fleet, or why the server will not start")
    .option("--json", "print the server's response as JSON")
    .addHelpText("after", examples("muster doctor"))
    .action(async (options) => {
      const diagnosis = await diagnose(examineFolder);
      show(options, diagnosis, printDiagnosis);
      if (diagnosis.status === "unhealthy") Deno.exitCode = 1;
    });
}

async function diagnose(examineFolder: ExamineFolder): Promise<Diagnosis> {
  try {
    return await (await server()).doctor();
  } catch (error) {
    const root = (await import("./server_access.ts")).localServerFolder();
    if (!root || !(error instanceof MusterError) || error.status !== STATUS.unavailable) {
      throw error;
    }
    return examineFolder(root, error.message);
  }
}

function printDiagnosis({ status, checks }: Diagnosis): void {
  const width = Math.max(...checks.map(({ name }) => name.length));
  for (const { name, status, message } of checks) {
    const indented = message.replaceAll("\n", `\n${" ".repeat(width + 8)}`);
    print(paint(COLOURS[status], status), `  ${name.padEnd(width)}  ${indented}`);
  }
  print("\nAll in all: ", paint(COLOURS[status], status), ".");
}
