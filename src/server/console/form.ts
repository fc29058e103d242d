import { Buffer } from "node:buffer";
import { timestamp } from "../../lib/clock.ts";
import { parseDuration } from "../../lib/duration.ts";
import { MusterError } from "../../lib/errors.ts";
import { limitedBody } from "../platform/http/input.ts";
import { scope } from "./scope.ts";
import { t } from "./words.ts";

/** What a form posted. The route that it is passed on to does the checking. */
export class Form {
  constructor(readonly fields: URLSearchParams) {}

  static async read(request: Request): Promise<Form> {
    const bytes = Buffer.concat(await Array.fromAsync(limitedBody({}, request)));
    return new Form(new URLSearchParams(bytes.toString()));
  }

  /** As typed, but for the carriage returns that a browser adds. */
  exact(name: string): string {
    return (this.fields.get(name) ?? "").replaceAll("\r\n", "\n");
  }

  text(name: string): string {
    return this.exact(name).trim();
  }

  /** Nothing for a field that was left empty. */
  optional(name: string): string | undefined {
    return this.text(name) || undefined;
  }

  number(name: string): number | undefined {
    const text = this.optional(name);
    if (text === undefined || Number.isFinite(Number(text))) return text ? Number(text) : undefined;
    throw new MusterError("invalid", t("“{text}” is not a number.", { text }));
  }

  checked(name: string): boolean {
    return this.text(name) !== "";
  }

  /** The time at which a duration such as `2h`, counted from now, ends. */
  until(name: string): string {
    const ms = parseDuration(this.text(name));
    if (ms) return timestamp(scope().now + ms);
    throw new MusterError("invalid", t("Give a duration such as 30m, 4h or 7d."));
  }

  /** A new password, which is typed again in `NAME_again`. */
  repeated(name: string): string {
    if (this.exact(name) === this.exact(`${name}_again`)) return this.exact(name);
    throw new MusterError("invalid", t("The two passwords differ."));
  }
}
