import { homedir } from "node:os";
import { join } from "node:path";
import { z } from "zod/v4";
import { JsonFile } from "../lib/json_file.ts";

const savedLogin = z.object({
  url: z.string(),
  ca: z.string().optional(),
  token: z.string(),
  /** Only of a token that `muster login` made, and that `muster logout` therefore revokes. */
  tokenId: z.string().optional(),
});
export type SavedLogin = z.output<typeof savedLogin>;

/** Where `muster login` keeps the server and the token. */
export function savedLoginFile(): JsonFile<SavedLogin> {
  const folder = Deno.env.get("XDG_CONFIG_HOME") || join(homedir(), ".config");
  return new JsonFile(join(folder, "muster", "login.json"), savedLogin);
}
