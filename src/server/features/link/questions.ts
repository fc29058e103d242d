import { documentBody } from "../../../contract/signed_document.ts";
import { answerNotice, type QuestionKind } from "../../../contract/stream_kinds.ts";
import type { Clock } from "../../../lib/clock.ts";
import { formatDuration } from "../../../lib/duration.ts";
import { MusterError } from "../../../lib/errors.ts";
import type { Signer } from "../../../lib/signing.ts";
import type { Envoy } from "../envoys/mod.ts";
import type { Link } from "./link.ts";
import type { Session } from "./session.ts";

type Awaited = PromiseWithResolvers<unknown>;

/** Asks connected envoys things that they answer at once. */
export class Questions {
  readonly #open = new WeakMap<Session, Map<string, Awaited>>();

  constructor(
    private readonly link: Link,
    private readonly signer: Signer,
    private readonly clock: Clock,
  ) {
    link.onNotice(answerNotice, (session, { id, answer, refusal }) => {
      const awaited = this.#open.get(session)?.get(id);
      if (refusal) awaited?.reject(new MusterError(refusal.status, refusal.message));
      else awaited?.resolve(answer);
    });
    link.onDisconnect((session) => {
      for (const { reject } of this.#open.get(session)?.values() ?? []) {
        reject(unanswered(session.envoy, "lost its connection"));
      }
    });
  }

  /** Gives a function that puts one question to any number of envoys, once each. */
  pose<Asked, Answer>(
    kind: QuestionKind<Asked, Answer>,
    asked: Asked,
    timeoutMs: number,
  ): (envoy: Envoy) => Promise<Answer> {
    const id = crypto.randomUUID();
    const body = documentBody({ id, asked });
    return async (envoy) => {
      const session = this.link.sessionOf(envoy.id);
      if (!session) throw unanswered(envoy, "is not connected");
      const awaited: Awaited = Promise.withResolvers();
      const open = this.#open.get(session) ?? new Map<string, Awaited>();
      this.#open.set(session, open.set(id, awaited));
      const late = `did not answer within ${formatDuration(timeoutMs)}`;
      const timer = setTimeout(() => awaited.reject(unanswered(envoy, late)), timeoutMs);
      try {
        session.sendDocument(this.signer, { kind: kind.question, serial: this.clock(), body });
        const answer = kind.answer.safeParse(await awaited.promise);
        if (answer.success) return answer.data;
        throw unanswered(envoy, "gave an answer that cannot be read");
      } finally {
        clearTimeout(timer);
        open.delete(id);
      }
    };
  }
}

function unanswered({ hostname }: Envoy, why: string): MusterError {
  return new MusterError("unavailable", `${hostname} ${why}`);
}
