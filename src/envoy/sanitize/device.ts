/** A block device that nothing else may use while we hold it. */
import { Buffer } from "node:buffer";
import { type FileHandle, open, stat } from "node:fs/promises";
import { MIB } from "../../lib/bytes.ts";
import { type Claim, claimExclusively } from "./claim.ts";

const PIECE = 4 * MIB;
/** Faults show only when the cache is written out, and progress should mean the disk's. */
const SYNC_EVERY = 256 * MIB;

export class Device implements AsyncDisposable {
  private constructor(
    readonly path: string,
    readonly size: number,
    private readonly file: FileHandle,
    private readonly claim: Claim,
  ) {}

  /** Throws, having changed nothing, if it is in use. */
  static async open({ path, size }: { path: string; size: number }): Promise<Device> {
    if (!(await stat(path)).isBlockDevice()) throw new Error(`${path} is no block device`);
    const claim = claimExclusively(path);
    try {
      return new Device(path, size, await open(path, "r+"), claim);
    } catch (error) {
      claim[Symbol.dispose]();
      throw error;
    }
  }

  async write(bytes: Uint8Array, at: number): Promise<void> {
    for (let done = 0; done < bytes.length;) {
      const { bytesWritten } = await this.file.write(bytes, done, bytes.length - done, at + done);
      if (bytesWritten === 0) throw new Error(`${this.path} ends at byte ${at + done}`);
      done += bytesWritten;
    }
  }

  async read(into: Buffer, at: number): Promise<Buffer> {
    for (let done = 0; done < into.length;) {
      const { bytesRead } = await this.file.read(into, done, into.length - done, at + done);
      if (bytesRead === 0) throw new Error(`${this.path} ends at byte ${at + done}`);
      done += bytesRead;
    }
    return into;
  }

  /** Writes everything out, and sees to it that what is read next is the disk's. */
  async settle(): Promise<void> {
    await this.file.sync();
    await this.claim.dropCache();
  }

  async fillWithZeros(advance: (bytes: number) => void): Promise<void> {
    const zeros = Buffer.alloc(PIECE);
    for (let at = 0; at < this.size; at += PIECE) {
      const piece = zeros.subarray(0, Math.min(PIECE, this.size - at));
      await this.write(piece, at);
      if ((at + PIECE) % SYNC_EVERY === 0) await this.file.sync();
      advance(piece.length);
    }
    await this.settle();
  }

  /** Reads the whole device, and throws at the first byte that is not `value`. */
  async requireFilledWith(value: number, advance: (bytes: number) => void): Promise<void> {
    const [expected, buffer] = [Buffer.alloc(PIECE, value), Buffer.alloc(PIECE)];
    for (let at = 0; at < this.size; at += PIECE) {
      const piece = await this.read(buffer.subarray(0, Math.min(PIECE, this.size - at)), at);
      if (!piece.equals(expected.subarray(0, piece.length))) {
        const where = at + piece.findIndex((byte) => byte !== value);
        throw new Error(`${this.path} still holds data at byte ${where}`);
      }
      advance(piece.length);
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.file.close().catch(() => {});
    this.claim[Symbol.dispose]();
  }
}
