import { Buffer } from "node:buffer";
import { dirname } from "node:path";
import { syncFolder, writeAtomic } from "../../../lib/atomic_file.ts";
import { MusterError, unlessMissing } from "../../../lib/errors.ts";
import { KEY_BYTES } from "../../../lib/sealing.ts";
import { decodeText } from "../../../lib/text.ts";

/** A file with one key in it: 32 bytes as they are, in hexadecimal or in base64. */
export class KeyFile {
  constructor(readonly path: string) {}

  /** Where a new key waits until all that it must open has been written. */
  get next(): KeyFile {
    return new KeyFile(`${this.path}.next`);
  }

  read(): Buffer | undefined {
    const bytes = unlessMissing(() => Deno.readFileSync(this.path));
    if (!bytes || bytes.length === KEY_BYTES) return bytes && Buffer.from(bytes);
    const text = decodeText(bytes).trim();
    if (/^[0-9a-f]{64}$/i.test(text)) return Buffer.from(text, "hex");
    if (/^[\w+/-]{43}=?$/.test(text)) return Buffer.from(text, "base64");
    throw new MusterError("unavailable", `${this.path} (secrets.key_file) does not hold a key`, {
      hint: "It must be 32 bytes, as they are or in hexadecimal or base64.",
    });
  }

  write(key: Buffer): void {
    Deno.mkdirSync(dirname(this.path), { recursive: true });
    writeAtomic(this.path, `${key.toString("hex")}\n`);
  }

  takeUpNext(): void {
    Deno.renameSync(this.next.path, this.path);
    syncFolder(dirname(this.path));
  }

  remove(): void {
    unlessMissing(() => Deno.removeSync(this.path));
  }
}
