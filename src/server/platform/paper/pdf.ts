import { SerialQueue } from "../../../lib/serial_queue.ts";
import type { Paper, PdfAnswer, PdfOrder } from "./paper.ts";

/** One at a time, since each worker takes tens of megabytes. */
const queue = new SerialQueue();

/** Made in a worker, because merely loading the library would hold up every check-in. */
export function paperPdf(paper: Paper, made: Date): Promise<Uint8Array<ArrayBuffer>> {
  return queue.run(async () => {
    const worker = new Worker(new URL("../libraries/pdf.ts", import.meta.url), { type: "module" });
    const answer = await new Promise<PdfAnswer>((resolve) => {
      worker.onmessage = ({ data }): void => resolve(data);
      worker.onerror = (event): void => {
        // It would otherwise end the server.
        event.preventDefault();
        resolve({ error: event.message });
      };
      worker.postMessage({ paper, made } satisfies PdfOrder);
    }).finally(() => worker.terminate());
    if ("error" in answer) throw new Error(`cannot make the PDF: ${answer.error}`);
    return answer.pdf;
  });
}
