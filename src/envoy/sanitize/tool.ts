import { MIB } from "../../lib/bytes.ts";
import { MINUTE } from "../../lib/duration.ts";
import { errorCode } from "../../lib/errors.ts";
import { runProgram } from "../../lib/process.ts";
import { oneLine } from "../../lib/text.ts";

/** What a program prints, if it succeeds. */
export async function runTool(
  program: string,
  args: string[],
  timeoutMs: number = 10 * MINUTE,
): Promise<string> {
  const { exitCode, stdout, stderr, ending } = await runProgram(program, args, {
    timeoutMs,
    outputLimit: MIB,
  })
    .catch((error) => {
      throw errorCode(error) === "ENOENT" ? new Error(`${program} is not installed`) : error;
    });
  if (exitCode === 0) return stdout;
  throw new Error(
    `${program} ${ending === "exited" ? "failed" : "timed out"}: ${oneLine(stderr || stdout, 200)}`,
  );
}
