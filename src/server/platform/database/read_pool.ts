import { Connection, type Reader } from "./connection.ts";

/** Read-only connections, on which a long read sees one moment while writes go on. */
export class ReadPool {
  readonly #idle: Connection[] = [];
  readonly #waiting: ((connection: Connection) => void)[] = [];
  #opened = 0;

  constructor(private readonly path: string, private readonly size: number) {}

  async snapshot<T>(read: (reader: Reader) => Promise<T>): Promise<T> {
    const connection = await this.#take();
    connection.exec("BEGIN");
    try {
      return await read(connection);
    } finally {
      if (connection.inTransaction) connection.exec("ROLLBACK");
      const next = this.#waiting.shift();
      if (next) next(connection);
      else this.#idle.push(connection);
    }
  }

  close(): void {
    for (const connection of this.#idle.splice(0)) connection.close();
  }

  #take(): Connection | Promise<Connection> {
    const idle = this.#idle.pop();
    if (idle) return idle;
    if (this.#opened >= this.size) return new Promise((resolve) => this.#waiting.push(resolve));
    const connection = new Connection(this.path, { readOnly: true });
    this.#opened++;
    return connection;
  }
}
