/** The `Content-Disposition` header of a download, by RFC 6266. */

/** Carries a name in any script, with a plain one for clients that know no better. */
export function attachment(filename: string): string {
  const plain = filename.replace(/[^ -~]|["\\%/]/gu, "_");
  const encoded = encodeURIComponent(filename.toWellFormed())
    .replace(/['()*]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`);
  return `attachment; filename="${plain}"` +
    (plain === filename ? "" : `; filename*=UTF-8''${encoded}`);
}

/** The name in a header that {@link attachment} made. */
export function attachedName(header: string | null): string | undefined {
  const encoded = /; filename\*=UTF-8''(\S+)$/.exec(header ?? "")?.[1];
  return encoded ? decodeURIComponent(encoded) : /filename="([^"]+)"/.exec(header ?? "")?.[1];
}
