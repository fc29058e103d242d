import { gzipSync } from "node:zlib";
import { KIB, MIB } from "../../../lib/bytes.ts";

/** Below this it gains nothing, and above it the main thread would be held up. */
const [LEAST, MOST] = [4 * KIB, MIB];

/**
 * A text response, compressed if the client takes that. Its length tells of its content, so it must
 * not hold the same secret on repeated requests beside text that a request chooses.
 */
export function compressed(request: Request, text: string, init: ResponseInit): Response {
  const worthIt = text.length > LEAST && text.length < MOST &&
    /\bgzip\b(?!;\s*q=0(?![.\d]))/.test(request.headers.get("accept-encoding") ?? "");
  const response = new Response(worthIt ? gzipSync(text, { level: 3 }) : text, init);
  response.headers.set("vary", "accept-encoding");
  if (worthIt) response.headers.set("content-encoding", "gzip");
  return response;
}
