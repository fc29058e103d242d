/** The admin whom `muster init` makes, so that the server never starts open to anyone. */
import { resolve } from "node:path";
import { accountsApi } from "../../contract/accounts.ts";
import { MusterError } from "../../lib/errors.ts";
import { createLog } from "../../lib/log.ts";
import { askLine, interactive, misuse, newSecret } from "../../lib/prompts.ts";
import { checkSchema } from "../../lib/schema_issues.ts";
import { lockFolder } from "../platform/folder_lock.ts";
import type { Setup } from "../platform/settings/load.ts";

export interface AdminChoices {
  admin?: string;
  passwordStdin?: boolean;
}

interface Admin {
  username: string;
  password: string;
}

/** Asks before anything is written. `offer` lets it ask for a name too, on a terminal. */
export async function chooseAdmin(
  { admin, passwordStdin }: AdminChoices,
  { offer }: { offer: boolean },
): Promise<Admin | undefined> {
  if (passwordStdin && admin === undefined) throw misuse("--password-stdin goes with --admin.");
  const question = "A username for the console's admin (empty to make one later)";
  const username = admin ?? (offer && interactive() && await askLine(question, "--admin"));
  if (!username && admin === undefined) return undefined;
  const password = await newSecret("password", { name: "--password-stdin", given: passwordStdin });
  const checked = checkSchema(accountsApi.createUser.body, { username, password }, "the admin");
  if (checked.ok) return checked.value;
  throw new MusterError("invalid", checked.issues.map(({ message }) => message).join(", "));
}

export async function saveAdmin({ root, settings }: Setup, admin: Admin): Promise<void> {
  const [{ MIGRATIONS }, { openDatabase, refuseIfDatabaseIsLost }, accounts] = await Promise.all([
    import("../app.ts"),
    import("../platform/database/open.ts"),
    import("../features/accounts/mod.ts"),
  ]);
  using _lock = lockFolder(root);
  refuseIfDatabaseIsLost(root, resolve(root, settings.database.dsn));
  const log = createLog(settings.log);
  using db = openDatabase({ root, settings }, { migrations: MIGRATIONS, clock: Date.now, log });
  await accounts.createFirstAdmin(db, admin, Date.now());
}
