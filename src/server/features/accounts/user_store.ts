import type { User } from "../../../contract/accounts.ts";
import { MusterError } from "../../../lib/errors.ts";
import type { Actor, Caller } from "../../platform/caller.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";
import { LOCAL_ADMIN } from "../../platform/local_admin.ts";

function select(db: Reader, rest: string, ...values: string[]): User[] {
  return db.all<User>(
    `SELECT id, username, role, auth_method, display_name, email, ssh_public_key, created_at,
            (SELECT enabled FROM totp WHERE user_id = id) AS totp_enabled
       FROM users ${rest}`,
    ...values,
  ).map((user) => ({ ...user, totp_enabled: Boolean(user.totp_enabled) }));
}

export function listUsers(db: Reader): User[] {
  return select(db, "ORDER BY username");
}

/** By id or by name. */
export function findUser(db: Reader, reference: string): User | undefined {
  return select(db, "WHERE id = ?1 OR username = ?1 ORDER BY id = ?1 DESC", reference)[0];
}

export function findUserNamed(db: Reader, username: string): User | undefined {
  return select(db, "WHERE username = ?", username)[0];
}

export function findUserWithIdentity(db: Reader, identity: string): User | undefined {
  return select(db, "WHERE identity = ?", identity)[0];
}

export function requireUser(db: Reader, reference: string): User {
  const user = findUser(db, reference);
  if (!user) throw new MusterError("notFound", `there is no user "${reference}"`);
  return user;
}

export function requirePassword(user: User): User {
  if (user.auth_method === "basic") return user;
  const message = `${user.username} signs in through ${user.auth_method}, and has no password here`;
  throw new MusterError("invalid", message);
}

/** The caller's own account, which must be one with a password. */
export function ownPasswordUser(db: Reader, { userId, name }: Caller): User {
  if (userId) return requirePassword(requireUser(db, userId));
  throw new MusterError("invalid", `${name} is not a user, and has no account of its own`, {
    hint: 'Use "muster login" from outside the server\'s folder, or set MUSTER_TOKEN.',
  });
}

export function isNameTaken(db: Reader, username: string): boolean {
  return username.toLowerCase() === LOCAL_ADMIN || findUser(db, username) !== undefined;
}

/** All of them, or those who sign in one way. */
export function countAdmins(db: Reader, authMethod?: string): number {
  return db.get<{ n: number }>(
    "SELECT count(*) AS n FROM users WHERE role = 'admin' AND (?1 IS NULL OR auth_method = ?1)",
    authMethod ?? null,
  )!.n;
}

type NewUser =
  & Pick<User, "username" | "role" | "auth_method" | "created_at">
  & Partial<Pick<User, "display_name" | "email">>
  & { passwordHash?: string; identity?: string };

/** Adds a user, with the audit entry. Throws a 409 if the name is taken. */
export function addUser(tx: Tx, by: Actor, user: NewUser): User {
  const { username, role, auth_method } = user;
  if (isNameTaken(tx, username)) {
    throw new MusterError("conflict", `the username "${username}" is taken`);
  }
  const id = crypto.randomUUID();
  tx.run(
    `INSERT INTO users
       (id, username, role, auth_method, password_hash, identity, display_name, email, created_at)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    id,
    username,
    role,
    auth_method,
    user.passwordHash ?? null,
    user.identity ?? null,
    user.display_name ?? "",
    user.email ?? "",
    user.created_at,
  );
  tx.audit(by, "user.create", `${username} as ${role}`, { id, auth_method });
  return requireUser(tx, id);
}

export function updateUser(tx: Tx, { id, role, display_name, email, ssh_public_key }: User): void {
  tx.run(
    "UPDATE users SET role = ?, display_name = ?, email = ?, ssh_public_key = ? WHERE id = ?",
    role,
    display_name,
    email,
    ssh_public_key,
    id,
  );
}

export function passwordHashOf(db: Reader, id: string): string | null | undefined {
  const sql = "SELECT password_hash AS hash FROM users WHERE id = ?";
  return db.get<{ hash: string | null }>(sql, id)?.hash;
}

export function setPasswordHash(tx: Tx, id: string, hash: string): void {
  tx.run("UPDATE users SET password_hash = ? WHERE id = ?", hash, id);
}

export function deleteUser(tx: Tx, id: string): void {
  tx.run("DELETE FROM users WHERE id = ?", id);
}
