/** The script of the worker that `paperPdf` starts. The build makes it a script of its own. */
import { describeError } from "../../../lib/errors.ts";
import type { PdfAnswer, PdfOrder } from "../paper/paper.ts";
import { typeset } from "../paper/typesetter.ts";

const scope = self as unknown as {
  onmessage(event: MessageEvent<PdfOrder>): void;
  postMessage(answer: PdfAnswer): void;
};

scope.onmessage = ({ data: { paper, made } }): void => {
  typeset(paper, made).then(
    (pdf) => scope.postMessage({ pdf }),
    (error) => scope.postMessage({ error: describeError(error) }),
  );
};
