/** Scripts as people save them. */
import { Buffer } from "node:buffer";
import { decodeText } from "./text.ts";

/** A script without the byte-order mark and line endings that would keep it from running. */
export function tidyScript(bytes: Uint8Array): Uint8Array {
  const [first = ""] = decodeText(bytes.subarray(0, 256)).split("\n");
  // A script may carry a binary payload, so one that is already sound is left as it is.
  const sound = Buffer.from(bytes.subarray(0, 256)).toString().startsWith(`${first}\n`);
  return first.startsWith("#!") && !sound ? Buffer.from(decodeText(bytes)) : bytes;
}

/** Names the interpreter itself, so that a script also runs from a `noexec` file system. */
export function commandForScript(path: string, bytes: Uint8Array): string[] {
  if (path.endsWith(".ps1") && Deno.build.os === "windows") {
    return ["powershell.exe", "-NoProfile", "-ExecutionPolicy", "Bypass", "-File", path];
  }
  const head = Buffer.from(bytes.subarray(0, 256)).toString();
  const [, program, argument] = /^#![ \t]*(\S+)[ \t]*(.*)/.exec(head) ?? [];
  return program ? [program, argument!.trim(), path].filter(Boolean) : [path];
}
