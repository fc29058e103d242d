/** Writing a download where the operator wants it. */
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { AtomicFile } from "../lib/atomic_file.ts";
import { formatBytes } from "../lib/bytes.ts";
import { attachedName } from "../lib/disposition.ts";
import { describeError, MusterError } from "../lib/errors.ts";
import { misuse } from "../lib/prompts.ts";
import { printJson, remark } from "../lib/terminal.ts";

export const OUTPUT_OPTION = [
  "-o, --output <file>",
  'where to write it, or "-" for standard output (default: its own name, here)',
] as const;

/**
 * A download that breaks off, or lacks the digest that it should have, leaves no file. One under its
 * own name replaces none.
 */
export async function save(
  response: Response,
  { output, json, sha256 }: { output?: string; json?: boolean; sha256?: string },
): Promise<void> {
  const body = response.body!;
  if (output === "-") {
    if (Deno.stdout.isTerminal()) throw misuse("Send it to a file or a pipe, not to a terminal.");
    return await body.pipeTo(Deno.stdout.writable, { preventClose: true });
  }
  const path = output ?? basename(attachedName(response.headers.get("content-disposition")) ?? "");
  if (!output && existsSync(path)) {
    await body.cancel();
    throw new MusterError("conflict", `there is already a file ${path}`, {
      hint: "Name one with --output.",
    });
  }
  using file = new AtomicFile(path);
  const digest = createHash("sha256");
  let size = 0;
  try {
    for await (const chunk of body) {
      file.write(chunk);
      if (sha256) digest.update(chunk);
      size += chunk.length;
    }
  } catch (cause) {
    throw new MusterError("unavailable", `the download broke off: ${describeError(cause)}`, {
      hint: "Nothing was saved. The server's log may have the cause.",
    });
  }
  if (sha256 && digest.digest("hex") !== sha256) {
    throw new MusterError("invalid", "what arrived has another digest, and was not saved");
  }
  file.commit();
  if (json) printJson({ path, size, sha256 });
  else remark(`Saved ${path} (${formatBytes(size)}).`);
}
