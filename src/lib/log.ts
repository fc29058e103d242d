import { timestamp } from "./clock.ts";
import { describeError } from "./errors.ts";
import { printable } from "./text.ts";

export const LOG_LEVELS = ["debug", "info", "warn", "error"] as const;
export type LogLevel = typeof LOG_LEVELS[number];

/** `auto` is text on a terminal and JSON anywhere else. */
export const LOG_FORMATS = ["auto", "json", "text"] as const;
export type LogFormat = typeof LOG_FORMATS[number];

export type LogFields = Record<string, unknown>;
export type Log = Record<LogLevel, (message: string, fields?: LogFields) => void>;

export interface LogOptions {
  level?: LogLevel;
  format?: LogFormat;
  write?: (line: string) => void;
}

/** A structured log, one line an event, on standard error. */
export function createLog({ level = "info", format = "auto", write }: LogOptions = {}): Log {
  const asText = format === "text" || (format === "auto" && Deno.stderr.isTerminal());
  const emit = write ?? writeToStderr;
  const at = (own: LogLevel): Log[LogLevel] => {
    if (LOG_LEVELS.indexOf(own) < LOG_LEVELS.indexOf(level)) return () => {};
    return (message, fields = {}) => {
      const time = timestamp(Date.now());
      emit(
        asText
          ? textLine(`${time} ${own.toUpperCase().padEnd(5)} ${message}`, fields)
          : JSON.stringify({ time, level: own, message, ...fields }, errorsAsText),
      );
    };
  };
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}

function writeToStderr(line: string): void {
  try {
    console.error("%s", line);
  } catch {
    // A full disk under the log must not stop the work that is being logged.
  }
}

function textLine(head: string, fields: LogFields): string {
  const pairs = Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) =>
      ` ${key}=${JSON.stringify(value, errorsAsText).replace(/^"([\w./:@-]+)"$/, "$1")}`
    );
  return printable(head + pairs.join("")).replaceAll("\n", "\\n");
}

function errorsAsText(_key: string, value: unknown): unknown {
  return value instanceof Error ? describeError(value) : value;
}
