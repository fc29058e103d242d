/** Checks AWS Signature Version 4, in a header or in a presigned URL. */
import { Buffer } from "node:buffer";
import { createHmac, timingSafeEqual } from "node:crypto";
import { sha256 } from "../../../../lib/digest.ts";
import { DAY, MINUTE, SECOND } from "../../../../lib/duration.ts";
import { compareText } from "../../../../lib/text.ts";
import { s3Error } from "./xml.ts";

const ALGORITHM = "AWS4-HMAC-SHA256";
const SKEW_MS = 15 * MINUTE;

export function isSigned({ headers, url }: Request): boolean {
  return headers.get("authorization")?.startsWith(`${ALGORITHM} `) ||
    url.includes(`X-Amz-Algorithm=${ALGORITHM}`);
}

/** Percent-encodes as S3 does. */
export function encodeStrictly(text: string): string {
  return encodeURIComponent(text).replace(
    /[!'()*]/g,
    (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

/** Gives the id of the key that signed a request. `secretOf` gives nothing for an unknown one. */
export function verifySignature(
  { method, headers, url: address }: Request,
  secretOf: (id: string) => string | undefined,
  now: number,
): string {
  const url = new URL(address);
  const query = url.searchParams;
  const header = headers.get("authorization");
  const field = (name: string): string =>
    (header ? new RegExp(`[ ,]${name}=([^ ,]+)`).exec(header)?.[1] : query.get(`X-Amz-${name}`)) ??
      "";
  const [id = "", ...scope] = field("Credential").split("/");
  const signed = field("SignedHeaders").split(";");
  const date = (header ? headers.get("x-amz-date") : query.get("X-Amz-Date")) ?? "";
  const sentAt = Date.parse(
    date.replace(/^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z$/, "$1-$2-$3T$4:$5:$6Z"),
  );
  const wellFormed = scope.length === 4 && scope[0] === date.slice(0, 8) && scope[2] === "s3" &&
    signed.includes("host") && signed.every((name) => /^[a-z0-9-]+$/.test(name)) &&
    /^[0-9a-f]{64}$/.test(field("Signature")) && !isNaN(sentAt);
  if (!wellFormed) throw s3Error(400, "AuthorizationHeaderMalformed", "the signature is malformed");

  const secret = secretOf(id);
  if (!secret) throw s3Error(403, "InvalidAccessKeyId", "there is no such access key");
  const lifeMs = header ? SKEW_MS : Math.min(Number(query.get("X-Amz-Expires")) * SECOND, 7 * DAY);
  if (!(now >= sentAt - SKEW_MS && now <= sentAt + lifeMs)) {
    throw s3Error(
      403,
      header ? "RequestTimeTooSkewed" : "AccessDenied",
      "the request is out of date",
    );
  }

  const pairs = [...query].filter(([name]) => name !== "X-Amz-Signature")
    .map((pair) => pair.map(encodeStrictly))
    .sort(([a, x], [b, y]) => compareText(a!, b!) || compareText(x!, y!));
  const valueOf = (name: string): string =>
    (headers.get(name) ?? (name === "host" ? url.host : "")).replace(/\s+/g, " ");
  const canonical = [
    method,
    pathOf(url).split("/").map(encodeStrictly).join("/"),
    pairs.map((pair) => pair.join("=")).join("&"),
    signed.map((name) => `${name}:${valueOf(name)}\n`).join(""),
    signed.join(";"),
    headers.get("x-amz-content-sha256") ?? (header ? sha256("") : "UNSIGNED-PAYLOAD"),
  ].join("\n");
  const expected = [...scope, [ALGORITHM, date, scope.join("/"), sha256(canonical)].join("\n")]
    .reduce(
      (key, part) => createHmac("sha256", key).update(part).digest(),
      Buffer.from(`AWS4${secret}`),
    );
  if (timingSafeEqual(expected, Buffer.from(field("Signature"), "hex"))) return id;
  throw s3Error(403, "SignatureDoesNotMatch", "the signature does not match");
}

export function pathOf(url: URL): string {
  try {
    return decodeURIComponent(url.pathname);
  } catch {
    throw s3Error(400, "InvalidURI", "the path is not percent-encoded UTF-8");
  }
}
