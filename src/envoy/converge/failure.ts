import { describeError } from "../../lib/errors.ts";
import { MASK } from "../../lib/masker.ts";
import { clip } from "../../lib/text.ts";
import type { Resource } from "../../policy/policy.ts";
import type { Folders } from "../resources/fs/folders.ts";
import { FailureWithOutput } from "../resources/provider.ts";

/** Why a resource failed. A message may quote a program, whose output a sensitive one withholds. */
export function explainFailure(error: unknown, { sensitive }: Resource, folders: Folders): string {
  let message = folders.readable(describeError(error));
  if (sensitive && error instanceof FailureWithOutput) {
    const lastLine = error.output.trim().split("\n").at(-1)!.trim();
    const quoted = lastLine ? message.indexOf(`: ${lastLine.slice(0, 100)}`) : -1;
    if (quoted >= 0) message = `${message.slice(0, quoted)}: ${MASK}`;
  }
  return clip(message, 2000);
}
