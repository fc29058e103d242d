import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import JSZip from "jszip";
import { fixture } from "../../../../tests/support/documents.ts";
import { acceptedType } from "./detect.ts";
import { OFFICE_TYPES } from "./office.ts";

const USUAL = ["pdf", "docx", "xlsx", "pptx", "txt", "md", "png", "jpg", "svg"];

function typeOf(filename, data, { declared, allowed = USUAL } = {}) {
  const bytes = Buffer.from(data);
  const content = {
    size: bytes.length,
    async *read(start = 0, end = bytes.length) {
      yield bytes.subarray(start, end);
    },
  };
  return acceptedType(content, { filename, declared, allowed });
}

Deno.test("a document's type is told from its content", async () => {
  const words = "Überprüfung – 10 €\r\n";
  const svg =
    '<?xml version="1.0"?>\n<!-- a <b> -->\n<!DOCTYPE svg [<!ENTITY a "b">]>\n<svg x="1"/>';
  for (
    const [name, data, type] of [
      ["policy.docx", fixture("policy.docx"), OFFICE_TYPES.docx],
      ["assets.XLSX", fixture("assets.xlsx"), OFFICE_TYPES.xlsx],
      ["training", fixture("training.pptx"), OFFICE_TYPES.pptx],
      ["scan v1.2", fixture("scan.pdf"), "application/pdf"],
      ["plain.pdf", "%PDF-1.4\n%%EOF\n", "application/pdf"],
      ["rack.png", fixture("rack.png"), "image/png"],
      ["rack.jpeg", fixture("rack.jpg"), "image/jpeg"],
      ["a.txt", words, "text/plain"],
      ["a.txt", Buffer.from(`\ufeff${words}`, "utf16le"), "text/plain"],
      ["a.txt", Buffer.from(`\ufeff${words}`, "utf16le").swap16(), "text/plain"],
      ["a.txt", Buffer.from(words, "utf16le"), "text/plain"],
      ["a.txt", Buffer.from("\xdcberpr\xfcfung \x96 10 \x80", "latin1"), "text/plain"],
      ["a.log", "BMC reset\n\x1b[31mMZ", "text/plain"],
      ["a.md", "# An <svg> in prose", "text/markdown"],
      ["a.svg", `\ufeff${svg}`, "image/svg+xml"],
      ["a.svg", Buffer.from(`\ufeff${svg}`, "utf16le"), "image/svg+xml"],
    ]
  ) assert.equal(await typeOf(name, data), type, name);
  assert.equal(await typeOf("a.gif", fixture("rack.gif"), { allowed: ["gif"] }), "image/gif");
  assert.equal(await typeOf("a", "a", { declared: "Text/Plain; charset=utf-8" }), "text/plain");
});

Deno.test("an Office file is known with its index last, behind a large picture", async () => {
  const zip = await JSZip.loadAsync(fixture("policy.docx"));
  const index = await zip.file("[Content_Types].xml").async("string");
  zip.remove("[Content_Types].xml").file("word/media/a.png", randomBytes(2_000_000));
  const saved = (text) =>
    zip.file("[Content_Types].xml", text).generateAsync({ type: "uint8array", streamFiles: true });
  assert.equal(await typeOf("a.docx", await saved(index)), OFFICE_TYPES.docx);
  const macros = index.replace(OFFICE_TYPES.docx, "application/vnd.ms-word.document.macroEnabled");
  await assert.rejects(typeOf("a.docx", await saved(macros)), /not allowed/);
});

Deno.test("content that is not allowed, or not what it is called, is refused", async () => {
  const zip = await new JSZip().file("word/a", "a").generateAsync({ type: "uint8array" });
  for (
    const [name, data, message, declared] of [
      ["a.pdf", fixture("rack.jpg"), /has JPG content, which does not match its name/],
      ["a.pdf", "words", /has TXT content, which does not match its name/],
      ["a.txt", fixture("scan.pdf"), /has PDF content, which does not match its name/],
      ["a.svg", "<html><svg/></html>", /does not match its name/],
      ["a.docx", fixture("assets.xlsx"), /has XLSX content/],
      ["a", fixture("rack.jpg"), /match the mime_type application\/pdf/, "application/pdf"],
      ["a.gif", fixture("rack.gif"), /has GIF content, which is not allowed/],
      ["a.docx", zip, /has ZIP content, which is not allowed/],
      ["a.docx", fixture("policy.docx").subarray(0, 4000), /not allowed/],
      ["a.txt", `${"a".repeat(100_000)}\0\x01`, /no known type/],
    ]
  ) await assert.rejects(typeOf(name, data, { declared }), { status: 400, message });
});
