import { dirname } from "node:path";
import { z } from "zod/v4";
import { writeAtomic } from "../../lib/atomic_file.ts";
import { MINUTE } from "../../lib/duration.ts";
import { describeError, MusterError } from "../../lib/errors.ts";
import type { JsonFile } from "../../lib/json_file.ts";
import { findOsAccount, type OsAccount } from "../../lib/os_accounts.ts";
import { keysIn, makeSshFolder } from "../resources/authorized_key.ts";
import { readEditable } from "../resources/edit/edit_file.ts";
import { TextLines } from "../resources/edit/text_lines.ts";
import { Folders } from "../resources/fs/folders.ts";
import { LENT_KEYS_FILE, LENT_LINES } from "../state/lent_lines.ts";
import type { Deps } from "./mod.ts";

/** As long as sshd waits for a login, unless it is told otherwise. */
export const LOAN_MS = 2 * MINUTE;

const loans = z.array(z.object({ session: z.string(), path: z.string(), line: z.string() }));
type Loans = z.output<typeof loans>;

interface Request {
  session: string;
  account: OsAccount;
  key: string;
  /** The only address that the key is good from. */
  from: string;
}

/** The account that a session may log in as, or the reason that it may not. */
export async function accountFor(user: string): Promise<OsAccount> {
  const refusal = (message: string): MusterError => new MusterError("forbidden", message);
  if (Deno.build.os === "windows") throw refusal("an envoy on Windows cannot lend an SSH key");
  const account = await findOsAccount("passwd", user);
  if (!account) throw refusal(`there is no user "${user}" on this host`);
  if (account.id === 0) throw refusal(`${user} has uid 0, and a session never logs in as root`);
  if (Deno.uid() !== 0 && Deno.uid() !== account.id) {
    throw refusal(`the envoy does not run as root, so it cannot lend a key to ${user}`);
  }
  return account;
}

/**
 * Keys that stand in `authorized_keys` for one login. Each is noted before it is written, so that
 * the next start takes it back after a crash. Until then sshd holds it to its `expiry-time`.
 */
export class LentKeys {
  readonly #file: JsonFile<Loans>;
  #loans: Loans;

  constructor(private readonly deps: Pick<Deps, "state" | "clock" | "log">) {
    this.#file = deps.state.file(LENT_KEYS_FILE, loans);
    this.#loans = this.#file.readIfSound() ?? [];
    this.takeBackAll();
  }

  lend({ session, account, key, from }: Request): void {
    // macOS has three more fields before it.
    const home = account.fields.at(-2) ?? "";
    if (!home.startsWith("/")) throw new Error(`${account.name} has no home folder`);
    const path = keysIn(home);
    const until = expiryTime(this.deps.clock() + LOAN_MS);
    const line = `from="${from}",expiry-time="${until}" ${key} muster-scrier:${session}`;
    this.#keep([...this.#loans, { session, path, line }]);
    LENT_LINES.add(line);
    this.#takeBackLater(session);
    try {
      using folders = new Folders();
      makeSshFolder(folders, dirname(path), account);
      edit(path, (lines) => lines.insert([line], {}), account);
    } catch (cause) {
      throw new Error(`cannot put a key in ${path}: ${describeError(cause)}`, { cause });
    }
  }

  /** Never throws. What fails is tried again. */
  takeBack(session: string): void {
    const loan = this.#loans.find((own) => own.session === session);
    if (!loan) return;
    LENT_LINES.delete(loan.line);
    try {
      edit(loan.path, (lines) => lines.remove(lines.find((text) => text === loan.line)));
      this.#keep(this.#loans.filter((own) => own !== loan));
    } catch (error) {
      this.deps.log.warn("could not take back a lent key", { path: loan.path, error });
      this.#takeBackLater(session);
    }
  }

  takeBackAll(): void {
    for (const { session } of this.#loans) this.takeBack(session);
  }

  #takeBackLater(session: string): void {
    Deno.unrefTimer(Number(setTimeout(() => this.takeBack(session), LOAN_MS)));
  }

  #keep(next: Loans): void {
    if (next.length > 0) this.#file.write(next);
    else this.#file.remove();
    this.#loans = next;
  }
}

/** In one turn, so that no other edit of ours comes between. A missing file is made for `owner`. */
function edit(path: string, change: (lines: TextLines) => void, owner?: OsAccount): void {
  using folders = new Folders();
  const entry = folders.find(path);
  const lines = new TextLines(readEditable(path, entry) ?? new Uint8Array());
  const before = lines.texts.length;
  change(lines);
  if (!entry || lines.texts.length === before) return;
  const { mode, uid, gid } = entry.stats ??
    { mode: 0o600, uid: owner?.id, gid: Number(owner?.fields[3]) };
  writeAtomic(entry.at, lines.bytes(), { mode: mode & 0o777, uid, gid });
}

/**
 * In the system's zone, which is all that OpenSSH before 9.1 reads. Under `TZ` ours may be another,
 * and only UTC is safe.
 */
function expiryTime(ms: number): string {
  const utc = Boolean(Deno.env.get("TZ"));
  const shifted = utc ? ms : ms - new Date(ms).getTimezoneOffset() * MINUTE;
  return new Date(shifted).toISOString().replace(/\D/g, "").slice(0, 14) + (utc ? "Z" : "");
}
