/** Why something failed, named after the HTTP status that it becomes. */
export const STATUS = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  notFound: 404,
  conflict: 409,
  gone: 410,
  tooLarge: 413,
  overloaded: 429,
  internal: 500,
  unavailable: 503,
} as const;

export interface ErrorOptions {
  /** What the reader can do about it. */
  hint?: string;
  /** More fields for the JSON error body. */
  fields?: Record<string, unknown>;
  cause?: unknown;
}

/** A failure that we can explain. HTTP, gRPC and the command line each map it in one place. */
export class MusterError extends Error {
  readonly status: number;
  readonly hint: string | undefined;
  readonly fields: Record<string, unknown>;

  constructor(status: keyof typeof STATUS | number, message: string, options: ErrorOptions = {}) {
    super(message, { cause: options.cause });
    this.status = typeof status === "number" ? status : STATUS[status];
    this.hint = options.hint;
    this.fields = options.fields ?? {};
  }
}

/** The text to show for anything thrown, with its hint. */
export function describeError(error: unknown): string {
  if (error instanceof MusterError && error.hint) return `${error.message}. ${error.hint}`;
  return error instanceof Error ? error.message : String(error);
}

/** Whether something thrown is one of our errors, with this status. */
export function hasStatus(error: unknown, status: number): error is MusterError {
  return error instanceof MusterError && error.status === status;
}

/** The `ENOENT`-style code of a system error, from Deno's or Node's API. */
export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

/** Runs `read`, and gives `undefined` when the path that it reads does not exist. */
export function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (errorCode(error) === "ENOENT") return undefined;
    throw error;
  }
}
