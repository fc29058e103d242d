import type { Upload } from "./call.ts";

/** A form whose part `file` is streamed. Its name goes in a field, where any script survives. */
export function formWithFile(
  fields: Record<string, string | undefined> & { filename: string },
  content: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
): Upload {
  const boundary = `muster-${crypto.randomUUID()}`;
  const encode = (text: string): Uint8Array => new TextEncoder().encode(text);
  const start = (name: string): string =>
    `--${boundary}\r\ncontent-disposition: form-data; name="${name}"`;
  return {
    contentType: `multipart/form-data; boundary=${boundary}`,
    async *[Symbol.asyncIterator](): AsyncGenerator<Uint8Array> {
      for (const [name, value] of Object.entries(fields)) {
        if (value !== undefined) yield encode(`${start(name)}\r\n\r\n${value}\r\n`);
      }
      yield encode(`${start("file")}; filename="file"\r\n\r\n`);
      yield* content;
      yield encode(`\r\n--${boundary}--\r\n`);
    },
  };
}
