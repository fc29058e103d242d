import { Buffer } from "node:buffer";
import * as fs from "node:fs";
import { dirname } from "node:path";
import { syncFolder, writeAtomic } from "./atomic_file.ts";
import { MusterError, unlessMissing } from "./errors.ts";

/** JSON values, one a line, in a file that grows at its end. */
export class Journal<T> {
  constructor(readonly path: string, private readonly parse: (value: unknown) => T) {}

  /** A last line that a crash has cut short is dropped. Any other damage throws. */
  read(): T[] {
    const bytes = unlessMissing(() => fs.readFileSync(this.path)) ?? Buffer.alloc(0);
    const whole = bytes.lastIndexOf("\n") + 1;
    if (whole < bytes.length) fs.truncateSync(this.path, whole);
    try {
      return bytes.toString("utf8", 0, whole).split("\n").slice(0, -1)
        .map((line) => this.parse(JSON.parse(line)));
    } catch (cause) {
      throw new MusterError("invalid", `${this.path} is damaged`, { cause });
    }
  }

  /** They are on the disk when it returns, and none of them is if it throws. */
  append(values: readonly T[]): void {
    if (values.length === 0) return;
    const fd = fs.openSync(this.path, "a", 0o600);
    const { size } = fs.fstatSync(fd);
    try {
      fs.writeFileSync(fd, linesOf(values));
      fs.fsyncSync(fd);
    } catch (error) {
      fs.ftruncateSync(fd, size);
      throw error;
    } finally {
      fs.closeSync(fd);
    }
    if (size === 0) syncFolder(dirname(this.path));
  }

  replace(values: readonly T[]): void {
    writeAtomic(this.path, linesOf(values));
  }
}

function linesOf(values: readonly unknown[]): string {
  return values.map((value) => `${JSON.stringify(value)}\n`).join("");
}
