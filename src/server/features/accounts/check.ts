import { type Finding, pass, warn } from "../../platform/checks.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import { countAdmins } from "./user_store.ts";

export function judgeAccounts(db: Reader, { method }: Settings["auth"]): Finding {
  if (method === "none") {
    return warn(
      "everyone on this machine is an admin, because auth.method is none",
      "Choose another method for anything but development.",
    );
  }
  if (countAdmins(db) > 0) return pass("there is an admin user");
  return warn(
    "there is no admin user yet, so whoever reaches the API can create the first one",
    'Run "muster users create NAME".',
  );
}
