/** The content of a PUT, checked against the digests that came with it. */
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { limitedBody } from "../../../platform/http/input.ts";
import { s3Error } from "./xml.ts";

const LONGEST_LINE = 4096;

/** Throws at the end if a digest is wrong, so whoever keeps the content must wait for that. */
export async function* contentOf(request: Request, limit: number): AsyncGenerator<Uint8Array> {
  const claimed = request.headers.get("x-amz-content-sha256") ?? "UNSIGNED-PAYLOAD";
  const framed = claimed === "STREAMING-UNSIGNED-PAYLOAD-TRAILER";
  if (claimed.startsWith("STREAMING-") && !framed) {
    throw s3Error(501, "NotImplemented", "chunks with signatures of their own are not taken");
  }
  const checks = ([
    ["sha256", "hex", framed || claimed === "UNSIGNED-PAYLOAD" ? null : claimed],
    ["md5", "base64", request.headers.get("content-md5")],
  ] as const).flatMap(([name, form, given]) =>
    given ? { name, form, given, digest: createHash(name) } : []
  );
  const raw = limitedBody({ bodyLimit: limit }, request);
  for await (const piece of framed ? unframed(raw) : raw) {
    for (const { digest } of checks) digest.update(piece);
    yield piece;
  }
  const wrong = checks.find(({ digest, form, given }) => digest.digest(form) !== given);
  if (wrong) {
    throw s3Error(400, "BadDigest", `the content does not have the ${wrong.name} that was given`);
  }
}

/** Undoes `aws-chunked`: each piece follows a line with its length, and an empty one is the last. */
async function* unframed(raw: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const malformed = s3Error(400, "IncompleteBody", "the body is not whole, or not aws-chunked");
  let [line, left, ended] = ["", 0, false];
  for await (let rest of raw) {
    while (rest.length > 0 && !ended) {
      if (left > 0) {
        const piece = rest.subarray(0, left);
        [left, rest] = [left - piece.length, rest.subarray(piece.length)];
        yield piece;
        continue;
      }
      const taken = rest.indexOf(0x0a) + 1 || rest.length;
      line += Buffer.from(rest.subarray(0, Math.min(taken, LONGEST_LINE + 1))).toString("latin1");
      rest = rest.subarray(taken);
      if (line.length > LONGEST_LINE) throw malformed;
      if (!line.endsWith("\n")) continue;
      const length = line.trim();
      line = "";
      if (length === "") continue;
      if (!/^[0-9a-f]{1,12}$/i.test(length)) throw malformed;
      ended = (left = parseInt(length, 16)) === 0;
    }
  }
  if (!ended) throw malformed;
}
