/** How a feature declares the messages that it sends over an envoy's stream. */
import type { z } from "zod/v4";

/** A message for now, which is lost if the stream breaks. */
export interface NoticeKind<T> {
  readonly notice: string;
  readonly schema: z.ZodType<T>;
}

/** An envoy's message that waits on its disk until the server has committed it, exactly once. */
export interface ResultKind<T> {
  readonly result: string;
  readonly schema: z.ZodType<T>;
}

export function notice<T>(name: string, schema: z.ZodType<T>): NoticeKind<T> {
  return { notice: name, schema };
}

export function result<T>(name: string, schema: z.ZodType<T>): ResultKind<T> {
  return { result: name, schema };
}
