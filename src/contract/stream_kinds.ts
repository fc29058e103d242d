/** How a feature declares the messages that it sends over an envoy's stream. */
import { z } from "zod/v4";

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

/** A signed request that a connected envoy answers at once. Either half is lost with the stream. */
export interface QuestionKind<Asked, Answer> {
  readonly question: string;
  readonly asked: z.ZodType<Asked>;
  readonly answer: z.ZodType<Answer>;
}

export function question<Asked, Answer>(
  name: string,
  schemas: Omit<QuestionKind<Asked, Answer>, "question">,
): QuestionKind<Asked, Answer> {
  return { question: name, ...schemas };
}

/** The body of a question's document. */
export const questionBody = z.object({ id: z.string(), asked: z.unknown() });

export const answerNotice = notice(
  "answer",
  z.object({
    id: z.string(),
    answer: z.unknown().optional(),
    refusal: z.object({ status: z.int().min(400).max(599), message: z.string().max(4000) })
      .optional(),
  }),
);

export function notice<T>(name: string, schema: z.ZodType<T>): NoticeKind<T> {
  return { notice: name, schema };
}

export function result<T>(name: string, schema: z.ZodType<T>): ResultKind<T> {
  return { result: name, schema };
}
