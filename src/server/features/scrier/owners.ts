/** Whose a session is, whom they log in as, and whether they still may. */
import { API_TOKEN_PREFIX } from "../../../contract/accounts.ts";
import { api } from "../../../contract/api.ts";
import type { OsUserMapping } from "../../../contract/scrier.ts";
import { BACKGROUND_HEADER } from "../../../contract/sign_in.ts";
import { describeError, MusterError } from "../../../lib/errors.ts";
import { clip } from "../../../lib/text.ts";
import type { Caller } from "../../platform/caller.ts";
import { arrive } from "../../platform/http/access.ts";
import { type Arrival, handle, type Handler } from "../../platform/http/handler.ts";
import { LOCAL_ADMIN } from "../../platform/local_admin.ts";
import { findUser, listUsers } from "../accounts/mod.ts";
import type { Deps } from "./deps.ts";
import { osUserOf, saveOsUser } from "./store.ts";

/** A new user who takes a deleted one's name gets none of their sessions, nor their mapping. */
export function ownerOf({ userId, name }: Caller): string {
  return userId ?? name;
}

/** Gives the reason that someone may no longer hold a session, if there is one. */
export type Standing = (now: { active: boolean }) => string | undefined;

export function standingOf({ db, authenticate }: Deps, arrival: Arrival): Standing {
  const { caller, bearer, request: { url, headers } } = arrival;
  // A reverse proxy's word cannot be asked for again, and must not be replayed.
  const revocable = caller.sessionId !== undefined || bearer?.startsWith(API_TOKEN_PREFIX);
  const credentials = {
    authorization: headers.get("authorization") ?? "",
    cookie: headers.get("cookie") ?? "",
  };
  return ({ active }) => {
    if (caller.userId && findUser(db, caller.userId)?.role !== "admin") {
      return `${caller.name} is no longer an admin`;
    }
    if (!revocable) return undefined;
    // Work in a session keeps a sign-in alive, as work in the console does.
    const again = { ...credentials, ...active ? {} : { [BACKGROUND_HEADER]: "1" } };
    try {
      const known = authenticate(arrive(new Request(url, { headers: again }), caller.source));
      return known ? undefined : `${caller.name} has been signed out`;
    } catch (error) {
      return describeError(error);
    }
  };
}

export function osUserRoutes({ db }: Deps): Handler[] {
  /** By owner. The caller is among them even when they are not a user. */
  const admins = (caller: Caller): Map<string, OsUserMapping> => {
    const unlisted = [LOCAL_ADMIN, ...caller.userId ? [] : [caller.name]]
      .map((name) => ({ id: name, username: name, ssh_public_key: "" }));
    return new Map(
      [...listUsers(db).filter(({ role }) => role === "admin"), ...unlisted].map((
        { id, username, ssh_public_key },
      ) => [id, { username, os_user: osUserOf(db, id), has_ssh_key: ssh_public_key !== "" }]),
    );
  };
  return [
    handle(api.listOsUsers, ({ caller }) => ({ users: [...admins(caller).values()] })),
    handle(api.setOsUser, ({ params, body: { os_user }, caller }) => {
      const wanted = params.username.toLowerCase();
      const found = [...admins(caller)].find(([, own]) => own.username.toLowerCase() === wanted);
      if (!found) {
        throw new MusterError("notFound", `there is no admin "${clip(params.username, 100)}"`);
      }
      const [owner, { username, os_user: before }] = found;
      db.write((tx) => {
        saveOsUser(tx, owner, os_user);
        const summary = os_user
          ? `${username} logs in as ${os_user}`
          : `${username} has no OS user`;
        tx.audit(caller, "scrier.os_user", summary, { username, os_user, before });
      });
      return { ...found[1], os_user };
    }),
  ];
}
