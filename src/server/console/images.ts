import { extname } from "node:path";

const TYPES: Record<string, string> = {
  ".svg": "image/svg+xml",
  ".png": "image/png",
  ".jpg": "image/jpeg",
  ".jpeg": "image/jpeg",
  ".webp": "image/webp",
  ".gif": "image/gif",
  ".ico": "image/x-icon",
};

/** An image's media type, by its file's name. */
export function imageType(name: string): string | undefined {
  return TYPES[extname(name).toLowerCase()];
}

/** For a file that is no page. An SVG opened by itself could otherwise run a script as us. */
export const INERT_HEADERS = {
  "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox",
  "x-content-type-options": "nosniff",
};
