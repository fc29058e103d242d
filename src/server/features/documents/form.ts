/** Reads the form of an upload as it arrives. */
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
// @ts-types="@types/busboy"
import busboy from "busboy";
import { z } from "zod/v4";
import { controlName } from "../../../contract/documents.ts";
import { formatBytes, KIB, MIB } from "../../../lib/bytes.ts";
import { describeError, MusterError } from "../../../lib/errors.ts";
import { checkSchema } from "../../../lib/schema_issues.ts";
import { listSome } from "../../../lib/text.ts";
import { limitedBody } from "../../platform/http/input.ts";
import type { Draft, SealedFiles } from "./sealed_files.ts";

/** Room for everything in the form but the file. */
const FIELDS_BYTES = MIB;
const LIMITS = { fields: 8, fieldSize: 100 * KIB };

const jsonText = z.string().transform((text, context) => {
  try {
    return JSON.parse(text);
  } catch {
    context.addIssue({ code: "custom", message: "must be a JSON list" });
    return z.NEVER;
  }
});

const formFields = z.strictObject({
  // Any folder that comes with a name is dropped.
  filename: z.string().overwrite((name) => name.replace(/^.*[/\\]/s, "").trim().toWellFormed())
    .min(1).max(255)
    .regex(/^[^\p{Cc}\u202a-\u202e\u2066-\u2069]*$/u, "must have no control characters"),
  mime_type: z.string().max(255).optional(),
  doc_type: z.string().trim().max(100).regex(/^\P{Cc}*$/u, "must be one line").optional(),
  links: jsonText.pipe(z.array(controlName).max(1000)).optional(),
});
export type FormFields = z.output<typeof formFields>;

export interface SizeLimit {
  bytes: number;
  refusal(): MusterError;
}

/** Whoever gets the draft must dispose of it. If this throws, there is no file. */
export async function readForm(
  request: Request,
  files: SealedFiles,
  limit: SizeLimit,
): Promise<{ draft: Draft; fields: FormFields }> {
  const bodyLimit = limit.bytes + FIELDS_BYTES;
  if (Number(request.headers.get("content-length")) > bodyLimit) throw limit.refusal();
  const parser = parserFor(request);
  const given: Record<string, string> = {};
  let drafting: Promise<Draft> | undefined;
  let partName: string | undefined;
  let fault: unknown;
  // Not at once: the parser cannot be destroyed from inside one of its own events.
  const fail = (error: unknown): void => {
    fault ??= error;
    queueMicrotask(() => parser.destroy(new Error("refused")));
  };

  parser.on("field", (name, value, { valueTruncated }) => {
    if (valueTruncated) fail(invalid(`a field may be at most ${formatBytes(LIMITS.fieldSize)}`));
    else if (name === "file") fail(invalid('"file" must be sent as a file, with a filename'));
    else if (value !== "") given[name] = value;
  });
  parser.on("fieldsLimit", () => fail(invalid("the form has too many fields")));
  parser.on("file", (name, stream, { filename }) => {
    stream.on("error", () => {/* The parser reports it. */});
    if (name !== "file" || drafting) return fail(invalid('the form must have one file, as "file"'));
    // Browsers and curl write a quote in a name so.
    partName = filename?.replaceAll("%22", '"');
    drafting = files.draft(within(limit, stream));
    drafting.catch((error) => parser.destroyed && !(error instanceof MusterError) || fail(error));
  });

  await pipeline(limitedBody({ bodyLimit }, request), parser).catch((error) => {
    fault ??= error instanceof MusterError
      ? error
      : invalid(`the form cannot be read: ${describeError(error)}`);
  });
  const draft = await drafting?.catch((error) => void (fault ??= error));
  try {
    if (fault) throw fault;
    if (!draft) throw invalid('"file" is required');
    if (draft.size === 0) throw invalid("the file is empty");
    const checked = checkSchema(formFields, { filename: partName, ...given }, "the form");
    if (checked.ok) return { draft, fields: checked.value };
    throw invalid(listSome(checked.issues.map(({ message }) => message)));
  } catch (error) {
    await draft?.[Symbol.asyncDispose]();
    throw error;
  }
}

function parserFor(request: Request): busboy.Busboy {
  const type = request.headers.get("content-type") ?? "";
  try {
    if (!/^multipart\/form-data/i.test(type)) throw new Error(`it is ${type || "of no type"}`);
    return busboy({ headers: { "content-type": type }, defParamCharset: "utf8", limits: LIMITS });
  } catch (error) {
    throw invalid(`the body must be multipart/form-data: ${describeError(error)}`);
  }
}

async function* within(limit: SizeLimit, stream: Readable): AsyncGenerator<Uint8Array> {
  let size = 0;
  for await (const chunk of stream) {
    if ((size += chunk.length) > limit.bytes) throw limit.refusal();
    yield chunk;
  }
}

function invalid(message: string): MusterError {
  return new MusterError("invalid", message);
}
