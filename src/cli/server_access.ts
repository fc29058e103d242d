/** Finds the server that the operator means, and the token to show it. */
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Connection } from "../client/transport.ts";
import {
  LOCAL_ADMIN_TOKEN_FILE,
  localAddressFile,
  SETTINGS_FILE,
  SETTINGS_VARIABLE,
} from "../contract/local_access.ts";
import { MusterError } from "../lib/errors.ts";
import { readText } from "./reading.ts";
import { savedLoginFile } from "./saved_login.ts";

/** `MUSTER_URL` if it is set, or the server whose folder we are in, or what `login` saved. */
export function findConnection(): Connection {
  const [url, token, caFile] = ["MUSTER_URL", "MUSTER_TOKEN", "MUSTER_CA"]
    .map((name) => Deno.env.get(name)?.trim() || undefined);
  const ca = caFile && readText(caFile, "MUSTER_CA");
  if (url) return { url, token, ca };

  const root = findServerFolder();
  if (!root) {
    const saved = savedLoginFile().read();
    if (saved) return { url: saved.url, ca: ca ?? saved.ca, token: token ?? saved.token };
    throw new MusterError(
      "notFound",
      `there is no ${SETTINGS_FILE} here, and MUSTER_URL is not set`,
      {
        hint: 'Run this in the server\'s folder, or run "muster login", or set MUSTER_URL, ' +
          "MUSTER_TOKEN and MUSTER_CA.",
      },
    );
  }
  const address = localAddressFile(root).read();
  if (!address) {
    throw new MusterError("unavailable", `the server in ${root} has never been started`, {
      hint: 'Run "muster server" there.',
    });
  }
  return {
    ...address,
    ca: ca ?? address.ca,
    token: token ?? readText(join(root, LOCAL_ADMIN_TOKEN_FILE), "the local admin's token").trim(),
  };
}

/** That of the server meant, for a command that can work on it while the server is down. */
export function localServerFolder(): string | undefined {
  return Deno.env.get("MUSTER_URL")?.trim() ? undefined : findServerFolder();
}

/** The folder of `server.yaml`: as the environment says, or here, or above, or in `./data`. */
export function findServerFolder(): string | undefined {
  const named = Deno.env.get(SETTINGS_VARIABLE);
  if (named && !existsSync(named)) {
    throw new MusterError(
      "notFound",
      `${SETTINGS_VARIABLE} names ${named}, and there is no such file`,
    );
  }
  if (named) return dirname(resolve(named));
  const candidates = [Deno.cwd(), resolve("data")];
  for (let folder = Deno.cwd(); dirname(folder) !== folder;) {
    candidates.push(folder = dirname(folder));
  }
  return candidates.find((folder) => isOurs(join(folder, SETTINGS_FILE), folder === Deno.cwd()));
}

/** A file that someone else left in a folder above, such as /tmp, must not redirect us. */
function isOurs(path: string, here: boolean): boolean {
  if (!existsSync(path)) return false;
  const { uid, mode } = Deno.statSync(dirname(path));
  return here || uid === null || (mode! & 0o002) === 0;
}
