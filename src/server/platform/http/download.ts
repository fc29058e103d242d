import { attachment } from "../../../lib/disposition.ts";
import { API_HEADERS } from "./headers.ts";

/** A file for the client to save. A browser that opens it anyway runs nothing in it. */
export function download(
  body: BodyInit | null,
  { filename, type, headers }: { filename: string; type: string; headers?: Record<string, string> },
): Response {
  return new Response(body, {
    headers: {
      "content-type": type,
      "content-disposition": attachment(filename),
      "content-security-policy": "default-src 'none'; sandbox",
      ...API_HEADERS,
      ...headers,
    },
  });
}
