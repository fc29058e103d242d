import { openDocument } from "../../contract/signed_document.ts";
import { answerNotice, questionBody, type QuestionKind } from "../../contract/stream_kinds.ts";
import { describeError, MusterError, STATUS } from "../../lib/errors.ts";
import { clip } from "../../lib/text.ts";
import type { Credentials } from "../state/credentials.ts";
import type { Link } from "./link.ts";

interface Deps {
  link: Link;
  credentials: Credentials;
  /** Hides secrets in the text of a refusal. */
  mask(text: string): string;
}

/** Answers the server's questions of one kind. What `respond` throws is sent as a refusal. */
export function answerQuestions<Asked, Answer>(
  { link, credentials, mask }: Deps,
  { question: kind, asked: schema }: QuestionKind<Asked, Answer>,
  respond: (asked: Asked) => Promise<Answer>,
): void {
  // A question is signed with the time of asking, so none can be put twice on one stream.
  let last = { serial: 0, ids: new Set<string>() };
  link.on("connected", () => last = { serial: 0, ids: new Set() });
  link.onDocument(kind, (document) => {
    const { identity: { envoyId }, trust: { policy_keys: keys } } = credentials;
    const { content } = openDocument(document, { kind, envoyId, keys, leastSerial: last.serial });
    const { id, asked } = questionBody.parse(content);
    if (document.serial > last.serial) last = { serial: document.serial, ids: new Set() };
    if (last.ids.size === last.ids.add(id).size) throw new Error("that was asked before");
    Promise.try(() => respond(schema.parse(asked))).then(
      (answer) => link.notify(answerNotice, { id, answer }),
      (error) => {
        const status = error instanceof MusterError ? error.status : STATUS.conflict;
        const message = clip(mask(describeError(error)), 2000);
        link.notify(answerNotice, { id, refusal: { status, message } });
      },
    );
  });
}
