import { compareText } from "../../../../lib/text.ts";
import type { S3Object } from "./bucket.ts";
import { encodeStrictly } from "./signature.ts";
import { s3Error, xml } from "./xml.ts";

const MOST_KEYS = 1000;

/** Answers both versions of ListObjects. `objects` are in order. */
export function listing(
  bucket: string,
  objects: readonly S3Object[],
  query: URLSearchParams,
): Response {
  const [prefix, delimiter] = [query.get("prefix") ?? "", query.get("delimiter") ?? ""];
  const most = Math.min(Number(query.get("max-keys") ?? MOST_KEYS), MOST_KEYS);
  if (!Number.isInteger(most) || most < 0) {
    throw s3Error(400, "InvalidArgument", "max-keys must be a count");
  }
  const token = query.get("continuation-token");
  const after = token ?? query.get("start-after") ?? query.get("marker") ?? "";

  const entries = new Map<string, S3Object | undefined>();
  for (const object of objects.filter(({ key }) => key.startsWith(prefix))) {
    const cut = delimiter ? object.key.indexOf(delimiter, prefix.length) : -1;
    const name = cut < 0 ? object.key : object.key.slice(0, cut + delimiter.length);
    if (compareText(name, after) > 0) entries.set(name, cut < 0 ? object : undefined);
  }
  const page = [...entries].slice(0, most);
  const last = entries.size > page.length ? page.at(-1)?.[0] : undefined;
  const encoded = query.get("encoding-type") === "url";
  const shown = (text: string): string =>
    encoded ? encodeStrictly(text).replaceAll("%2F", "/") : text;
  return xml("ListBucketResult", {
    Name: bucket,
    Prefix: shown(prefix),
    Delimiter: shown(delimiter) || undefined,
    MaxKeys: most,
    EncodingType: encoded ? "url" : undefined,
    IsTruncated: last !== undefined,
    ...query.get("list-type") === "2"
      ? {
        KeyCount: page.length,
        ContinuationToken: token ?? undefined,
        NextContinuationToken: last,
      }
      : { Marker: shown(after), NextMarker: last && shown(last) },
    Contents: page.map(([key, object]) =>
      object && {
        Key: shown(key),
        LastModified: object.file.pushed_at,
        ETag: `"${object.file.sha256}"`,
        Size: object.file.size,
        StorageClass: "STANDARD",
      }
    ),
    CommonPrefixes: page.map(([name, object]) => object ? undefined : { Prefix: shown(name) }),
  });
}
