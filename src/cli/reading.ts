import { describeError, MusterError } from "../lib/errors.ts";
import { decodeText } from "../lib/text.ts";

/** The text of a file that the operator named. A failure calls it `what`. */
export function readText(path: string, what: string = path): string {
  try {
    return decodeText(Deno.readFileSync(path));
  } catch (cause) {
    throw new MusterError("invalid", `cannot read ${what}: ${describeError(cause)}`, { cause });
  }
}
