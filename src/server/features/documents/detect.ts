/** What a document is, told from its content. A name or a declared type can only contradict that. */
import { Buffer } from "node:buffer";
import { extname } from "node:path";
import { fileTypeFromBuffer, supportedExtensions } from "file-type";
import { KIB } from "../../../lib/bytes.ts";
import { MusterError } from "../../../lib/errors.ts";
import { clip } from "../../../lib/text.ts";
import { OFFICE_TYPES, officeExtension } from "./office.ts";
import type { Content } from "./sealed_files.ts";

interface Kind {
  ext: string;
  mime: string;
}

const TEXT: Kind = { ext: "txt", mime: "text/plain" };
const MARKDOWN: Kind = { ext: "md", mime: "text/markdown" };
const SVG: Kind = { ext: "svg", mime: "image/svg+xml" };

const SPELLINGS = new Map([
  ["jpeg", "jpg"],
  ["jpe", "jpg"],
  ["markdown", "md"],
  ["text", "txt"],
  ["tiff", "tif"],
  ["image/jpg", "image/jpeg"],
  ["text/x-markdown", "text/markdown"],
]);
/** Formats that the library knows, and that are text all the same. */
const TEXTUAL = ["xml", "rtf", "ics", "vcf", "vtt", "reg", "ps", "eps", "pgp"];
/** Control characters, but for those that lay text out, colour a log or end a DOS file. */
// deno-lint-ignore no-control-regex
const BINARY = /[\x00-\x07\x0e-\x19\x1c-\x1f]/;
const BEFORE_ROOT = /\s+|<\?[^>]*>|<!--.*?-->|<!DOCTYPE[^>[]*(?:\[[^\]]*\]\s*)?>/gisy;

interface Claims {
  filename: string;
  declared: string | undefined;
  allowed: readonly string[];
}

/** Gives the media type, or throws why the document is refused. */
export async function acceptedType(
  content: Content,
  { filename, declared = "", allowed }: Claims,
): Promise<string> {
  const usual = (name: string): string => SPELLINGS.get(name) ?? name;
  const named = usual(extname(filename).slice(1).toLowerCase());
  const stated = usual(declared.split(";")[0]!.trim().toLowerCase());
  const found = await detect(content);
  const isText = found === TEXT;
  const markdown = isText && (named === MARKDOWN.ext || stated === MARKDOWN.mime);
  const kind = markdown ? MARKDOWN : found;

  const refuse = (why: string, hint?: string): MusterError =>
    new MusterError("invalid", `"${filename}" ${why}`, { hint });
  const is = kind ? `has ${kind.ext.toUpperCase()} content` : "has content of no known type";
  if (!kind || !allowed.map(usual).includes(kind.ext)) {
    throw refuse(
      `${is}, which is not allowed`,
      `compliance.docs.allowed_types has ${allowed.join(", ") || "nothing"}.`,
    );
  }
  const nameMisleads = isText
    ? named === SVG.ext || (supportedExtensions.has(named) && !TEXTUAL.includes(named))
    : supportedExtensions.has(named) || [TEXT, MARKDOWN, SVG].some(({ ext }) => ext === named);
  if (nameMisleads && named !== kind.ext) throw refuse(`${is}, which does not match its name`);
  const fitting = ["", "application/octet-stream", kind.mime, ...isText ? [TEXT.mime] : []];
  if (fitting.includes(stated)) return kind.mime;
  throw refuse(`${is}, which does not match the mime_type ${clip(stated, 100)}`);
}

async function detect(content: Content): Promise<Kind | undefined> {
  const head = Buffer.concat(
    await Array.fromAsync(content.read(0, Math.min(content.size, 64 * KIB))),
  );
  // The library goes by a few bytes, and takes text that starts with "BM" or "MZ" for a format.
  if (head.toString("latin1", 0, 5) !== "%PDF-" && await isText(content, encodingOf(head))) {
    const start = new TextDecoder(encodingOf(head)).decode(head).replace(BEFORE_ROOT, "");
    return /^<(\w+:)?svg[\s>]/.test(start) ? SVG : TEXT;
  }
  const office = head.toString("latin1", 0, 2) === "PK" && await officeExtension(content);
  if (office) return { ext: office, mime: OFFICE_TYPES[office] };
  const found = await fileTypeFromBuffer(head).catch(() => undefined);
  return found && found.ext in OFFICE_TYPES ? { ext: "zip", mime: "application/zip" } : found;
}

/** Windows-1252 passes as UTF-8 here, since only the control characters matter. */
function encodingOf(head: Buffer): string {
  if (head[0] === 0xff && head[1] === 0xfe) return "utf-16le";
  if (head[0] === 0xfe && head[1] === 0xff) return "utf-16be";
  // With no byte-order mark, UTF-16 shows by a zero in most of its pairs.
  const zeros = (parity: number): number =>
    head.filter((byte, at) => byte === 0 && at % 2 === parity).length;
  if (zeros(1) > head.length / 4) return "utf-16le";
  return zeros(0) > head.length / 4 ? "utf-16be" : "utf-8";
}

async function isText(content: Content, encoding: string): Promise<boolean> {
  const decoder = new TextDecoder(encoding, { fatal: encoding !== "utf-8" });
  for await (const chunk of content.read()) {
    try {
      if (BINARY.test(decoder.decode(chunk, { stream: true }))) return false;
    } catch {
      return false;
    }
  }
  return true;
}
