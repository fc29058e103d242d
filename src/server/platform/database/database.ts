import { availableParallelism } from "node:os";
import { dirname } from "node:path";
import { setImmediate } from "node:timers";
import type { Clock } from "../../../lib/clock.ts";
import { describeError, MusterError } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import { nextTurn } from "../../../lib/timers.ts";
import { AuditChain, auditMigrations } from "../audit/chain.ts";
import { type Actor, SYSTEM } from "../caller.ts";
import { Connection, type Reader, type SqlValue, WAIT_FOR_LOCKS } from "./connection.ts";
import { migrate, type Migrations, refuseIfNewer } from "./migrations.ts";
import { ReadPool } from "./read_pool.ts";

/** A transaction on the single writer. */
export interface Tx extends Reader {
  /** Gives the number of rows changed. */
  run(sql: string, ...values: SqlValue[]): number;
  /** Adds an entry to the audit chain, which commits or vanishes with the change. */
  audit(actor: Actor, eventType: string, summary: string, payload?: object): void;
  /** For memory and messages, which must not run ahead of the disk. */
  afterCommit(callback: () => void): void;
}

export interface DatabaseOptions {
  path: string;
  migrations: readonly Migrations[];
  /** 0 chooses by the number of processors. */
  readers: number;
  clock: Clock;
  log: Log;
}

const CHANGES_PER_COMMIT = 200;

/** The file beside a database that records the last entry of its audit chain. */
export function auditHeadPath(databasePath: string): string {
  return `${databasePath}.audit-head`;
}

export class Database implements Reader, Disposable {
  readonly path: string;
  readonly chain: AuditChain;
  /** How many commits have changed something, and how many of those mattered. */
  readonly commits = { all: 0, major: 0 };
  /** May throw, to refuse whatever would be audited as that type of event. */
  beforeAudit: ((eventType: string) => void) | undefined;
  readonly #writer: Connection;
  readonly #pool: ReadPool;
  readonly #log: Log;
  readonly #tx: Tx;
  readonly #soon: { change(tx: Tx): void; resolve(): void; reject(error: unknown): void }[] = [];
  #callbacks: (() => void)[] = [];
  #rowsChanged = 0;

  constructor({ path, migrations, readers, clock, log }: DatabaseOptions) {
    const writer = this.#writer = openWriter(path, [auditMigrations, ...migrations]);
    this.#pool = new ReadPool(path, readers || Math.max(4, availableParallelism()));
    this.path = path;
    this.#log = log;
    this.chain = new AuditChain(writer, auditHeadPath(path), clock);
    this.#tx = {
      get: writer.get.bind(writer),
      all: writer.all.bind(writer),
      run: writer.run.bind(writer),
      afterCommit: (callback) => this.#callbacks.push(callback),
      audit: (actor, eventType, summary, payload = {}) => {
        this.beforeAudit?.(eventType);
        const link = this.chain.append({ actor, eventType, summary, payload });
        this.#callbacks.push(() => this.chain.committed(link));
      },
    };
    if (this.chain.headWasLost) {
      const summary = "the record of the chain's last entry was missing, and has been made anew";
      log.warn(`audit: ${summary}`);
      this.write((tx) => tx.audit(SYSTEM, AuditChain.HEAD_LOST, summary));
    }
  }

  get<Row>(sql: string, ...values: SqlValue[]): Row | undefined {
    return this.#writer.get(sql, ...values);
  }

  all<Row>(sql: string, ...values: SqlValue[]): Row[] {
    return this.#writer.all(sql, ...values);
  }

  /**
   * Runs `change`, which must not await, in a transaction. If it throws, nothing happened. Inside
   * another `write` it undoes only its own part, and commits with the outer one. A `minor`
   * change, such as of check-in times, is no reason for a standby to fetch the database again.
   */
  write<T>(change: (tx: Tx) => T, { minor = false } = {}): T {
    const nested = this.#writer.inTransaction;
    const callbacksBefore = this.#callbacks.length;
    this.#writer.run(nested ? "SAVEPOINT part" : "BEGIN IMMEDIATE");
    let result: T;
    try {
      result = change(this.#tx);
      if (result instanceof Promise) throw new TypeError("a transaction must not be asynchronous");
      this.#writer.run(nested ? "RELEASE part" : "COMMIT");
    } catch (error) {
      this.#callbacks.length = callbacksBefore;
      // After some failures, such as a full disk, SQLite has already rolled back.
      if (this.#writer.inTransaction) {
        this.#writer.exec(nested ? "ROLLBACK TO part; RELEASE part" : "ROLLBACK");
      }
      throw error;
    }
    if (nested) return result;
    this.#count(minor);
    this.#runCallbacks();
    return result;
  }

  /**
   * Like {@link write}, in a transaction that is shared with the other changes of this turn. It is
   * for what every envoy causes, where a sync of the disk for each would hold up the check-ins.
   */
  writeSoon(change: (tx: Tx) => void): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.#soon.push({ change, resolve, reject }) === 1) setImmediate(() => this.#writeDue());
    });
  }

  /** Reads one moment of the database over as many turns of the event loop as it takes. */
  snapshot<T>(read: (reader: Reader) => Promise<T>): Promise<T> {
    return this.#pool.snapshot(read);
  }

  /** Empties the write-ahead log, and says whether it could. It waits for no reader. */
  truncateLog(): boolean {
    this.#writer.exec("PRAGMA busy_timeout = 0");
    try {
      return this.#writer.get<{ busy: number }>("PRAGMA wal_checkpoint(TRUNCATE)")!.busy === 0;
    } finally {
      this.#writer.exec(WAIT_FOR_LOCKS);
    }
  }

  /** Gives up to so many free pages back to the disk, and says how many are left. */
  releasePages(most: number): number {
    this.#writer.all(`PRAGMA incremental_vacuum(${most})`);
    return this.get<{ freelist_count: number }>("PRAGMA freelist_count")!.freelist_count;
  }

  [Symbol.dispose](): void {
    this.#pool.close();
    this.#writer.close();
    this.chain.close();
  }

  #writeDue(): void {
    const due = this.#soon.splice(0, CHANGES_PER_COMMIT);
    if (this.#soon.length > 0) void nextTurn().then(() => this.#writeDue());
    try {
      this.write(() => {
        for (const { change, reject } of due) {
          try {
            this.write(change);
          } catch (error) {
            if (!this.#writer.inTransaction) throw error;
            reject(error);
          }
        }
      });
      for (const { resolve } of due) resolve();
    } catch (error) {
      for (const { reject } of due) reject(error);
    }
  }

  #count(minor: boolean): void {
    const { rows } = this.get<{ rows: number }>("SELECT total_changes() AS rows")!;
    if (rows === this.#rowsChanged) return;
    this.#rowsChanged = rows;
    this.commits.all++;
    if (!minor) this.commits.major++;
  }

  #runCallbacks(): void {
    for (const callback of this.#callbacks.splice(0)) {
      try {
        callback();
      } catch (error) {
        this.#log.error("a step after a commit failed", { error });
      }
    }
  }
}

function openWriter(path: string, migrations: readonly Migrations[]): Connection {
  let connection: Connection | undefined;
  try {
    Deno.mkdirSync(dirname(path), { recursive: true });
    // SQLite would make it readable by all, and gives its other files the same mode.
    Deno.openSync(path, { create: true, write: true, mode: 0o600 }).close();
    connection = new Connection(path, { readOnly: false });
    refuseIfNewer(connection, migrations);
    // So that a vacuum can go a slice at a time. A whole one would hold up every write.
    if (!connection.get("SELECT 1 FROM pragma_auto_vacuum WHERE auto_vacuum = 2")) {
      connection.exec("PRAGMA auto_vacuum = INCREMENTAL; VACUUM");
    }
    connection.exec(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON",
    );
    migrate(connection, migrations);
    return connection;
  } catch (cause) {
    connection?.close();
    if (cause instanceof MusterError) throw cause;
    const message = `cannot open the database ${path} (database.dsn): ${describeError(cause)}`;
    throw new MusterError("internal", message, { cause });
  }
}
