import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { PARTIAL_PREFIX, syncFolder } from "../../../lib/atomic_file.ts";
import { formatBytes, KIB } from "../../../lib/bytes.ts";
import type { Clock } from "../../../lib/clock.ts";
import { sha256OfFile } from "../../../lib/digest.ts";
import { SECOND } from "../../../lib/duration.ts";
import { unlessMissing } from "../../../lib/errors.ts";
import type { Recorded } from "./store.ts";

interface Header {
  width: number;
  height: number;
  title: string;
  command?: string;
  env: { TERM: string };
}

/** A folder of asciicast v2 files. One that is still growing has another name. */
export class Recordings {
  constructor(readonly folder: string, readonly mostBytes: number, readonly clock: Clock) {}

  pathOf(id: string): string {
    return join(this.folder, `${id}.cast`);
  }

  growingPathOf(id: string): string {
    return join(this.folder, PARTIAL_PREFIX + id);
  }

  start(id: string, header: Header): Recorder {
    fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    return new Recorder(this, id, header);
  }

  /** Keeps the whole lines of a recording that a crash cut short. */
  async salvage(id: string): Promise<Recorded | undefined> {
    const [growing, path] = [this.growingPathOf(id), this.pathOf(id)];
    if (fs.existsSync(growing)) {
      fs.truncateSync(growing, endOfLastLine(growing));
      fs.renameSync(growing, path);
    }
    const bytes = unlessMissing(() => fs.statSync(path).size);
    return bytes ? { sha256: await sha256OfFile(path), bytes } : undefined;
  }

  remove(id: string): void {
    for (const path of [this.pathOf(id), this.growingPathOf(id)]) fs.rmSync(path, { force: true });
  }
}

/** Notes what a terminal shows, and not what is typed, which may be a password. */
export class Recorder {
  readonly #fd: number;
  readonly #hash = createHash("sha256");
  readonly #decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  readonly #began = performance.now();
  #bytes = 0;

  constructor(private readonly all: Recordings, private readonly id: string, header: Header) {
    this.#fd = fs.openSync(all.growingPathOf(id), "wx", 0o600);
    try {
      this.#line({ version: 2, timestamp: Math.floor(all.clock() / SECOND), ...header });
    } catch (error) {
      fs.closeSync(this.#fd);
      all.remove(id);
      throw error;
    }
  }

  /** Throws if it cannot be kept, and then it must not be shown. */
  output(bytes: Uint8Array): void {
    const text = this.#decoder.decode(bytes, { stream: true });
    if (text) this.#event("o", text);
  }

  resize(cols: number, rows: number): void {
    this.#event("r", `${cols}x${rows}`);
  }

  async finish(): Promise<Recorded> {
    try {
      // A full disk may have left half a line.
      fs.ftruncateSync(this.#fd, this.#bytes);
      await new Promise<void>((resolve, reject) =>
        fs.fsync(this.#fd, (error) => error ? reject(error) : resolve())
      );
    } finally {
      fs.closeSync(this.#fd);
    }
    fs.renameSync(this.all.growingPathOf(this.id), this.all.pathOf(this.id));
    syncFolder(this.all.folder);
    return { sha256: this.#hash.digest("hex"), bytes: this.#bytes };
  }

  #event(code: "o" | "r", data: string): void {
    this.#line([Math.round(performance.now() - this.#began) / SECOND, code, data]);
  }

  #line(value: unknown): void {
    const line = new TextEncoder().encode(`${JSON.stringify(value)}\n`);
    if (this.#bytes + line.length > this.all.mostBytes) {
      throw new Error(
        `it has reached scrier.max_recording_bytes (${formatBytes(this.all.mostBytes)})`,
      );
    }
    fs.writeFileSync(this.#fd, line);
    this.#hash.update(line);
    this.#bytes += line.length;
  }
}

function endOfLastLine(path: string): number {
  using file = Deno.openSync(path);
  const block = new Uint8Array(64 * KIB);
  for (let end = file.statSync().size; end > 0; end -= block.length) {
    const start = file.seekSync(Math.max(0, end - block.length), Deno.SeekMode.Start);
    const read = file.readSync(block.subarray(0, end - start)) ?? 0;
    const at = block.subarray(0, read).lastIndexOf(0x0a);
    if (at >= 0) return start + at + 1;
  }
  return 0;
}
