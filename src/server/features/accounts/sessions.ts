import type { Role } from "../../../contract/permissions.ts";
import { SESSION_COOKIE, type SessionView } from "../../../contract/sign_in.ts";
import { type Clock, timestamp } from "../../../lib/clock.ts";
import { sha256 } from "../../../lib/digest.ts";
import { MINUTE } from "../../../lib/duration.ts";
import { randomToken } from "../../../lib/signing.ts";
import { clip } from "../../../lib/text.ts";
import type { Database, Tx } from "../../platform/database/database.ts";
import { setCookie } from "../../platform/http/cookies.ts";
import type { Arrival } from "../../platform/http/handler.ts";
import type { AuthSettings } from "../../platform/settings/auth.ts";

interface Row {
  id: string;
  source: string;
  user_agent: string;
  created_at: number;
  active_at: number;
}

interface Holder {
  sessionId: string;
  userId: string;
  name: string;
  role: Role;
}

/** A session of another `auth.method` is over, so that changing the method signs everyone out. */
const ALIVE = "s.active_at > ? AND s.created_at > ? AND s.method = ?";

/** Who is signed in. Only a hash of each cookie is stored, and sessions outlive a restart. */
export class Sessions {
  constructor(
    private readonly db: Database,
    private readonly settings: AuthSettings,
    private readonly clock: Clock,
  ) {}

  /** Signs a user in, and gives the request its cookie. */
  start(tx: Tx, userId: string, arrival: Arrival): void {
    const [value, now] = [randomToken(), this.clock()];
    tx.run(
      "INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
      crypto.randomUUID(),
      userId,
      sha256(value),
      this.settings.method,
      arrival.caller.source,
      clip(arrival.request.headers.get("user-agent") ?? "", 300),
      now,
      now,
    );
    tx.afterCommit(() => setCookie(arrival, SESSION_COOKIE, { value }));
  }

  /** Whose cookie this is, with the role that they have now. */
  holderOf(cookie: string, { active }: { active: boolean }): Holder | undefined {
    const found = this.db.get<Holder & { active_at: number }>(
      `SELECT s.id AS sessionId, u.id AS userId, u.username AS name, u.role, s.active_at
         FROM sessions s JOIN users u ON u.id = s.user_id WHERE s.hash = ? AND ${ALIVE}`,
      sha256(cookie),
      ...this.#alive(),
    );
    if (!found) return undefined;
    const { active_at, ...holder } = found;
    const now = this.clock();
    // A write for each request would cost more than ending a session a little early does.
    if (active && now - active_at > Math.min(MINUTE, this.settings.session_idle_timeout / 50)) {
      const sql = "UPDATE sessions SET active_at = ? WHERE id = ?";
      this.db.write((tx) => tx.run(sql, now, holder.sessionId));
    }
    return holder;
  }

  /** The latest first. */
  list(userId: string, currentId?: string): SessionView[] {
    return this.db.all<Row>(
      `SELECT id, source, user_agent, created_at, active_at FROM sessions s
        WHERE user_id = ? AND ${ALIVE} ORDER BY active_at DESC`,
      userId,
      ...this.#alive(),
    ).map((row) => ({
      ...row,
      created_at: timestamp(row.created_at),
      active_at: timestamp(row.active_at),
      current: row.id === currentId,
    }));
  }

  /** Whether the user had that session. */
  end(tx: Tx, userId: string, id: string): boolean {
    return tx.run("DELETE FROM sessions WHERE user_id = ? AND id = ?", userId, id) > 0;
  }

  endAll(tx: Tx, userId: string, { except = "" }: { except?: string } = {}): void {
    tx.run("DELETE FROM sessions WHERE user_id = ? AND id != ?", userId, except);
  }

  /** Deletes those that are over. */
  sweep(): void {
    const sql = `DELETE FROM sessions AS s WHERE NOT (${ALIVE})`;
    this.db.write((tx) => tx.run(sql, ...this.#alive()));
  }

  #alive(): [number, number, string] {
    const { session_idle_timeout, session_max_age, method } = this.settings;
    return [this.clock() - session_idle_timeout, this.clock() - session_max_age, method];
  }
}
