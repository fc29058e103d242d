import type { Buffer } from "node:buffer";
import { Duplex } from "node:stream";
import { formatBytes, KIB, MIB } from "./bytes.ts";

/** How a {@link PacedStream} speaks to its other end. None of these waits. */
export interface Wire {
  data(bytes: Uint8Array): void;
  /** Says that this many more bytes have been passed on. */
  taken(bytes: number): void;
  end(): void;
}

/** A sender waits while this much is unconfirmed. */
export const WINDOW = MIB;
/** What is held for a sender that does not wait. */
export const MOST_HELD = 8 * MIB;
const PIECE = 64 * KIB;

/**
 * A stream over a carrier that delivers messages whether or not anyone is ready for them. Each end
 * confirms what it has passed on, so a slow reader holds up its own sender and nothing else.
 */
export class PacedStream extends Duplex {
  #unconfirmed = 0;
  #untold = 0;
  #resume: (() => void) | undefined;
  #ended = false;

  constructor(private readonly wire: Wire) {
    super();
  }

  heardData(bytes: Uint8Array): void {
    if (this.#ended || this.destroyed || bytes.length === 0) return;
    if (this.readableLength + bytes.length > MOST_HELD) {
      this.destroy(new Error(`more than ${formatBytes(MOST_HELD)} was sent without waiting`));
      return;
    }
    this.#untold += bytes.length;
    if (this.push(bytes)) this._read();
  }

  heardTaken(bytes: number): void {
    this.#unconfirmed = Math.max(0, this.#unconfirmed - bytes);
    const resume = this.#resume;
    this.#resume = undefined;
    resume?.();
  }

  heardEnd(): void {
    if (!this.#ended) this.push(null);
    this.#ended = true;
  }

  override _read(): void {
    // In batches, so that a keystroke costs one message.
    if (this.#untold < WINDOW / 4) return;
    const bytes = this.#untold;
    this.#untold = 0;
    this.wire.taken(bytes);
  }

  override _write(chunk: Buffer, encoding: string, done: () => void): void {
    for (let at = 0; at < chunk.length; at += PIECE) {
      if (this.#unconfirmed >= WINDOW) {
        this.#resume = () => this._write(chunk.subarray(at), encoding, done);
        return;
      }
      const piece = chunk.subarray(at, at + PIECE);
      this.#unconfirmed += piece.length;
      this.wire.data(piece);
    }
    done();
  }

  override _final(done: () => void): void {
    this.wire.end();
    done();
  }
}
