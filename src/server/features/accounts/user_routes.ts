import type { User } from "../../../contract/accounts.ts";
import { api } from "../../../contract/api.ts";
import { type Clock, timestamp } from "../../../lib/clock.ts";
import { MusterError } from "../../../lib/errors.ts";
import { findOsAccount } from "../../../lib/os_accounts.ts";
import type { Database } from "../../platform/database/database.ts";
import { handle, type Handler } from "../../platform/http/handler.ts";
import { hashPassword } from "./password.ts";
import * as store from "./user_store.ts";

export function userRoutes({ db, clock }: { db: Database; clock: Clock }): Handler[] {
  const noAdminYet = (): boolean => store.countAdmins(db) === 0;
  const refuseIfLastAdmin = (user: User, fate: string): void => {
    if (user.role !== "admin" || store.countAdmins(db) > 1) return;
    throw new MusterError("conflict", `${user.username} is the last admin, and cannot be ${fate}`);
  };

  return [
    handle(api.listUsers, () => ({ users: store.listUsers(db) })),

    handle(api.createUser, async ({ body: { username, password, role }, caller }) => {
      const passwordHash = await hashPassword(password);
      return db.write((tx) => {
        // Asked again here, because another request may have become the first meanwhile.
        const first = noAdminYet();
        if (!first && !caller.role) {
          throw new MusterError("unauthenticated", "the first user exists, so this needs a token");
        }
        return store.addUser(tx, caller, {
          username,
          role: first ? "admin" : role,
          auth_method: "basic",
          passwordHash,
          created_at: timestamp(clock()),
        });
      });
    }, noAdminYet),

    handle(api.updateUser, async ({ params, body, caller }) => {
      const { username, role } = store.requireUser(db, params.id);
      if (body.role === "admin" && role !== "admin") await requireHumanOsUser(username);
      return db.write((tx) => {
        const before = store.requireUser(tx, params.id);
        const after = { ...before, ...body };
        if (after.role !== before.role) {
          refuseIfLastAdmin(before, "demoted");
          tx.audit(caller, "user.role_change", `${username} from ${before.role} to ${after.role}`);
        }
        const fields = Object.keys(body).filter((field) => field !== "role");
        if (fields.length > 0) tx.audit(caller, "user.update", `${username}: ${fields.join(", ")}`);
        store.updateUser(tx, after);
        return after;
      });
    }),

    handle(api.deleteUser, ({ params, caller }) =>
      db.write((tx) => {
        const user = store.requireUser(tx, params.id);
        refuseIfLastAdmin(user, "deleted");
        store.deleteUser(tx, user.id);
        tx.audit(caller, "user.delete", user.username, { id: user.id });
        return { id: user.id, deleted: true as const };
      })),
  ];
}

const FIRST_HUMAN_UID = Deno.build.os === "darwin" ? 501 : 1000;
const NOBODY_UID = 65534;

async function requireHumanOsUser(username: string): Promise<void> {
  const account = await findOsAccount("passwd", username);
  const human = account && account.id >= FIRST_HUMAN_UID && account.id !== NOBODY_UID &&
    !/(nologin|false)$/.test(account.fields.at(-1) ?? "");
  if (human) return;
  throw new MusterError(
    "invalid",
    `"role" cannot become admin: ${username} is not a person's account on the server's host`,
  );
}
