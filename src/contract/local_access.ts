/** The files in a server's folder through which the CLI on that host becomes the local admin. */
import { join } from "node:path";
import { z } from "zod/v4";
import { JsonFile } from "../lib/json_file.ts";

export const SETTINGS_FILE = "server.yaml";
export const SETTINGS_VARIABLE = "VIGO_CONFIG_FILE";
export const LOCAL_ADMIN_TOKEN_FILE = "local-admin.token";
export const STACKS_FOLDER = "stacks";

const localAddress = z.object({ url: z.string(), ca: z.string(), serverName: z.string() });

/** Where the server last listened. It writes this at every start. */
export function localAddressFile(root: string): JsonFile<z.output<typeof localAddress>> {
  return new JsonFile(join(root, "local-address.json"), localAddress);
}
