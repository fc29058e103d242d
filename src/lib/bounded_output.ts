import { Buffer } from "node:buffer";
import { formatBytes } from "./bytes.ts";

/** Collects a program's output in flat memory, keeping its head and its tail. */
export class BoundedOutput {
  readonly #half: number;
  readonly #head: Uint8Array[] = [];
  readonly #tail: Uint8Array[] = [];
  #headBytes = 0;
  #tailBytes = 0;
  #total = 0;

  constructor(limitBytes: number) {
    this.#half = Math.floor(limitBytes / 2);
  }

  get truncated(): boolean {
    return this.#total > 2 * this.#half;
  }

  add(chunk: Uint8Array): void {
    this.#total += chunk.length;
    const forHead = Math.min(this.#half - this.#headBytes, chunk.length);
    if (forHead > 0) this.#head.push(chunk.subarray(0, forHead));
    this.#headBytes += forHead;
    if (forHead === chunk.length) return;
    this.#tail.push(chunk.subarray(forHead));
    this.#tailBytes += chunk.length - forHead;
    while (this.#tailBytes - this.#tail[0]!.length >= this.#half) {
      this.#tailBytes -= this.#tail.shift()!.length;
    }
  }

  /** The output as text, with any cut marked and invalid UTF-8 replaced. */
  toString(): string {
    if (!this.truncated) return Buffer.concat([...this.#head, ...this.#tail]).toString();
    const cut = formatBytes(this.#total - 2 * this.#half);
    const tail = Buffer.concat(this.#tail).subarray(-this.#half);
    return `${Buffer.concat(this.#head)}\n[... ${cut} cut ...]\n${tail}`;
  }
}
