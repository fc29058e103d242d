import { SECOND } from "./duration.ts";
import { unlessMissing } from "./errors.ts";
import { runProgram } from "./process.ts";

/** One line of the system's user or group database. */
export interface OsAccount {
  name: string;
  id: number;
  /** Every colon-separated field of the line. */
  fields: string[];
}

/** Finds a user or group by name: in the local file, then in a directory such as LDAP. */
export async function findOsAccount(
  database: "passwd" | "group",
  name: string,
): Promise<OsAccount | undefined> {
  const local = unlessMissing(() => Deno.readTextFileSync(`/etc/${database}`)) ?? "";
  return findIn(local, name) ?? findIn(await askDirectory(database, name), name);
}

function findIn(lines: string, name: string): OsAccount | undefined {
  const fields = lines.split("\n").map((line) => line.split(":")).find(([own]) => own === name);
  return fields && { name, id: Number(fields[2]), fields };
}

async function askDirectory(database: "passwd" | "group", name: string): Promise<string> {
  const [program, ...args] = Deno.build.os === "darwin" && database === "passwd"
    ? ["id", "-P", "--", name]
    : ["getent", "--", database, name];
  try {
    return (await runProgram(program!, args, { timeoutMs: 10 * SECOND })).stdout;
  } catch {
    return ""; // This system has no directory to ask.
  }
}
