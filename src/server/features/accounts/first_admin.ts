import { timestamp } from "../../../lib/clock.ts";
import { MusterError } from "../../../lib/errors.ts";
import type { Database } from "../../platform/database/database.ts";
import { LOCAL_ADMIN } from "../../platform/local_admin.ts";
import { hashPassword } from "./password.ts";
import { addUser, countAdmins } from "./user_store.ts";

/** Makes the first admin while no server is running. */
export async function createFirstAdmin(
  db: Database,
  { username, password }: { username: string; password: string },
  now: number,
): Promise<void> {
  const passwordHash = await hashPassword(password);
  db.write((tx) => {
    if (countAdmins(tx) > 0) {
      throw new MusterError("conflict", "there is an admin already, so no user was made", {
        hint:
          'With the server running, use "muster users create" or "muster users reset-password".',
      });
    }
    addUser(tx, { name: LOCAL_ADMIN, source: "" }, {
      username,
      role: "admin",
      auth_method: "basic",
      passwordHash,
      created_at: timestamp(now),
    });
  });
}
