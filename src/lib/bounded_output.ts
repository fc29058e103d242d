import { Buffer } from "node:buffer";
import { formatBytes } from "./bytes.ts";

/**
 * Collects a program's output in flat memory, keeping its head and its tail. Chunks are copied,
 * since a chunk of one byte can hold on to a much larger buffer.
 */
export class BoundedOutput {
  readonly #half: number;
  /** The head, then the tail, which becomes a ring once the buffer is full. */
  #kept = Buffer.alloc(0);
  #total = 0;

  constructor(limitBytes: number) {
    this.#half = Math.floor(limitBytes / 2);
  }

  get truncated(): boolean {
    return this.#total > 2 * this.#half;
  }

  add(chunk: Uint8Array): void {
    const needed = Math.min(this.#total + chunk.length, 2 * this.#half);
    if (needed > this.#kept.length) {
      this.#kept = Buffer.concat([this.#kept], Math.min(2 * needed, 2 * this.#half));
    }
    for (let from = 0; from < chunk.length && this.#half > 0;) {
      const at = this.#position;
      const piece = chunk.subarray(from, from + this.#kept.length - at);
      this.#kept.set(piece, at);
      from += piece.length;
      this.#total += piece.length;
    }
  }

  /** The output as text, with any cut marked and invalid UTF-8 replaced. */
  toString(): string {
    const [kept, half] = [this.#kept, this.#half];
    if (!this.truncated) return kept.toString("utf8", 0, this.#total);
    const tail = Buffer.concat([
      kept.subarray(this.#position),
      kept.subarray(half, this.#position),
    ]);
    // Half a character beside the mark would hide from the masker that a secret was cut there.
    const before = kept.toString("utf8", 0, half).replace(/\ufffd$/, "");
    const after = tail.toString().replace(/^\ufffd{1,3}/, "");
    return `${before}\n[... ${formatBytes(this.#total - 2 * half)} cut ...]\n${after}`;
  }

  /** Where the next byte goes. */
  get #position(): number {
    return this.#total < this.#half ? this.#total : this.#half + this.#total % this.#half;
  }
}
