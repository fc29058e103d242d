import type { z } from "zod/v4";
import { writeAtomic } from "./atomic_file.ts";
import { errorCode, MusterError, unlessMissing } from "./errors.ts";

/** One JSON value of a known shape, kept in a file that only its owner can read. */
export class JsonFile<T> {
  constructor(readonly path: string, private readonly schema: z.ZodType<T>) {}

  /** The value, or `undefined` when there is no file. */
  read(): T | undefined {
    try {
      const text = unlessMissing(() => Deno.readTextFileSync(this.path));
      return text === undefined ? undefined : this.schema.parse(JSON.parse(text));
    } catch (cause) {
      const reason = errorCode(cause) === "EACCES" ? "is not readable by this user" : "is damaged";
      throw new MusterError("invalid", `${this.path} ${reason}`, { cause });
    }
  }

  /** For a value that can be done without: a damaged file counts as none. */
  readIfSound(): T | undefined {
    try {
      return this.read();
    } catch {
      return undefined;
    }
  }

  write(value: T): void {
    writeAtomic(this.path, JSON.stringify(value) + "\n");
  }

  remove(): void {
    unlessMissing(() => Deno.removeSync(this.path));
  }
}
