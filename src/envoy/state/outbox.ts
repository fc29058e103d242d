import { Buffer } from "node:buffer";
import { join } from "node:path";
import { ENVOY_MESSAGE_LIMIT } from "../../contract/agent_service.ts";
import type { ResultKind } from "../../contract/stream_kinds.ts";
import { syncFolder, writeAtomic } from "../../lib/atomic_file.ts";
import { formatBytes } from "../../lib/bytes.ts";
import { MusterError, unlessMissing } from "../../lib/errors.ts";

export interface PendingResult {
  id: string;
  kind: string;
  json: string;
}

/** What the link needs of an outbox. */
export interface ResultQueue {
  /** The oldest results, as many as fit one message. */
  batch(): PendingResult[];
  remove(results: readonly PendingResult[]): void;
}

const RESULT_LIMIT_BYTES = ENVOY_MESSAGE_LIMIT / 2;
const BATCH = { results: 100, bytes: ENVOY_MESSAGE_LIMIT / 4 };
const NAME = /^(\d{16})-[0-9a-f-]{36}\.(.+)\.json$/;

/** Results that the server has not committed yet, one file each, oldest first by name. */
export class Outbox implements ResultQueue {
  constructor(private readonly folder: string) {}

  get size(): number {
    return this.#names().length;
  }

  add<T>({ result }: ResultKind<T>, payload: T): void {
    const json = JSON.stringify(payload);
    if (Buffer.byteLength(json) > RESULT_LIMIT_BYTES) {
      throw new MusterError(
        "tooLarge",
        `a result may be at most ${formatBytes(RESULT_LIMIT_BYTES)}`,
      );
    }
    Deno.mkdirSync(this.folder, { recursive: true });
    const position = String(Number(this.#names().at(-1)?.slice(0, 16) ?? 0) + 1).padStart(16, "0");
    writeAtomic(join(this.folder, `${position}-${crypto.randomUUID()}.${result}.json`), json);
  }

  /** Drops the oldest results of one kind, beyond the newest `keep`. Gives how many went. */
  trim({ result }: ResultKind<unknown>, keep: number): number {
    const excess = this.#names().filter((name) => NAME.exec(name)![2] === result).slice(0, -keep);
    this.remove(excess.map((id) => ({ id })));
    return excess.length;
  }

  batch(): PendingResult[] {
    const results: PendingResult[] = [];
    let bytes = 0;
    for (const id of this.#names().slice(0, BATCH.results)) {
      const json = Deno.readTextFileSync(join(this.folder, id));
      results.push({ id, kind: NAME.exec(id)![2]!, json });
      if ((bytes += Buffer.byteLength(json)) > BATCH.bytes) break;
    }
    return results;
  }

  remove(results: readonly Pick<PendingResult, "id">[]): void {
    for (const { id } of results) unlessMissing(() => Deno.removeSync(join(this.folder, id)));
    // A file that a power cut brought back would be sent again, and taken for a new result.
    if (results.length > 0) syncFolder(this.folder);
  }

  #names(): string[] {
    const entries = unlessMissing(() => [...Deno.readDirSync(this.folder)]) ?? [];
    return entries.map(({ name }) => name).filter((name) => NAME.test(name)).sort();
  }
}
