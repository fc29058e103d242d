import { basename } from "node:path";
import process from "node:process";

/** How this process was started. */
export interface Executable {
  /** The name that it was called by, without `.exe`. */
  name: string;
  /** The one file that holds the whole program. `undefined` when running from source. */
  path: string | undefined;
}

let found: Executable | undefined;

/**
 * Finds our own executable. The self-extracting form passes its path in the environment; the first
 * call takes the launcher's variables out again, so that commands we run do not inherit them.
 */
export function thisExecutable(): Executable {
  if (found) return found;
  const launcher = Deno.env.get("MUSTER_LAUNCHER");
  if (launcher) {
    for (const name of ["MUSTER_LAUNCHER", "DENO_DIR", "DENO_NO_UPDATE_CHECK"]) {
      Deno.env.delete(name);
    }
  }
  return found = {
    name: basename(launcher ?? process.argv0).replace(/\.(exe|cmd)$/i, ""),
    path: launcher ?? (Deno.build.standalone ? Deno.execPath() : undefined),
  };
}

/** This machine, in the names that agent downloads use. */
export const THIS_PLATFORM: { os: string; arch: string } = {
  os: Deno.build.os,
  arch: Deno.build.arch === "x86_64" ? "amd64" : "arm64",
};
