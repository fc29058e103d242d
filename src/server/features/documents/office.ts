/** Tells Office files from other zip files, by what their own index says that they hold. */
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
// @ts-types="@types/yauzl"
import yauzl from "yauzl";
import { MIB } from "../../../lib/bytes.ts";
import type { Content } from "./sealed_files.ts";

const INDEX = "[content_types].xml";
const LIMITS = { entries: 20_000, indexBytes: 4 * MIB };
const OPEN_XML = "application/vnd.openxmlformats-officedocument";

export const OFFICE_TYPES = {
  docx: `${OPEN_XML}.wordprocessingml.document`,
  xlsx: `${OPEN_XML}.spreadsheetml.sheet`,
  pptx: `${OPEN_XML}.presentationml.presentation`,
} as const;

class Ranges extends yauzl.RandomAccessReader {
  constructor(private readonly content: Content) {
    super();
  }

  override _readStreamForRange(start: number, end: number): Readable {
    return Readable.from(this.content.read(start, end), { objectMode: false });
  }
}

/** Gives nothing for another zip file, a damaged one, or one with macros. */
export async function officeExtension(
  content: Content,
): Promise<keyof typeof OFFICE_TYPES | undefined> {
  const index = await readIndex(content).catch(() => "");
  if (/macroEnabled\.main|vbaProject/i.test(index)) return undefined;
  return (["docx", "xlsx", "pptx"] as const)
    .find((extension) => index.includes(`${OFFICE_TYPES[extension]}.main+xml`));
}

async function readIndex(content: Content): Promise<string> {
  const zip = await yauzl.fromRandomAccessReaderPromise(new Ranges(content), content.size);
  if (zip.entryCount > LIMITS.entries) return "";
  for await (const entry of zip.eachEntry()) {
    if (entry.fileName.toLowerCase() !== INDEX) continue;
    if (entry.uncompressedSize > LIMITS.indexBytes) break;
    return await text(await zip.openReadStreamPromise(entry));
  }
  return "";
}
