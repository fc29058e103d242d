import type { User } from "../../../contract/accounts.ts";
import { MusterError } from "../../../lib/errors.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";

const SELECT = `
  SELECT id, username, role, auth_method, display_name, email, ssh_public_key, created_at
    FROM users`;

export function listUsers(db: Reader): User[] {
  return db.all(`${SELECT} ORDER BY username`);
}

/** By id or by name. */
export function findUser(db: Reader, reference: string): User | undefined {
  return db.get(`${SELECT} WHERE id = ?1 OR username = ?1 ORDER BY id = ?1 DESC`, reference);
}

export function requireUser(db: Reader, reference: string): User {
  const user = findUser(db, reference);
  if (!user) throw new MusterError("notFound", `there is no user "${reference}"`);
  return user;
}

export function countAdmins(db: Reader): number {
  return db.get<{ n: number }>("SELECT count(*) AS n FROM users WHERE role = 'admin'")!.n;
}

export function insertUser(
  tx: Tx,
  user: Pick<User, "id" | "username" | "role" | "created_at">,
  passwordHash: string,
): void {
  tx.run(
    `INSERT INTO users (id, username, role, auth_method, password_hash, created_at)
     VALUES (?, ?, ?, 'basic', ?, ?)`,
    user.id,
    user.username,
    user.role,
    passwordHash,
    user.created_at,
  );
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

export function deleteUser(tx: Tx, id: string): void {
  tx.run("DELETE FROM users WHERE id = ?", id);
}
