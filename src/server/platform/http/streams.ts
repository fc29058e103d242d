/** Responses that are made only as fast as the client reads them, so that memory stays flat. */
import { KIB } from "../../../lib/bytes.ts";
import { SECOND } from "../../../lib/duration.ts";
import { settlesWithin, slicer } from "../../../lib/timers.ts";
import { isMap } from "../../../lib/values.ts";
import { API_HEADERS } from "./headers.ts";

/** Proxies and clients drop a connection that says nothing. */
const HEARTBEAT_MS = 15 * SECOND;
const CHUNK_CHARACTERS = 64 * KIB;

/**
 * Server-sent events, each with one JSON value as its data. `produce` gives them in bursts, and its
 * signal aborts when the client has left.
 */
export function eventStream<T>(
  produce: (left: AbortSignal) => AsyncIterable<Iterable<T>>,
): Response {
  const left = new AbortController();
  const chunks = (async function* (): AsyncGenerator<Uint8Array> {
    for await (const burst of produce(left.signal)) yield* inChunks(framed(burst));
  })();
  let next: Promise<IteratorResult<Uint8Array>> | undefined;
  const body = new ReadableStream<Uint8Array>({
    async pull(stream): Promise<void> {
      const ready = await settlesWithin(next ??= chunks.next(), HEARTBEAT_MS);
      if (left.signal.aborted) return;
      if (!ready) return stream.enqueue(new TextEncoder().encode(":\n\n"));
      const { done, value } = await next;
      next = undefined;
      if (done) stream.close();
      else stream.enqueue(value);
    },
    async cancel(): Promise<void> {
      left.abort();
      await chunks.return(undefined);
    },
  });
  // The last header stops nginx from holding events back.
  const own = { "content-type": "text/event-stream", "x-accel-buffering": "no" };
  return new Response(body, { headers: { ...API_HEADERS, ...own } });
}

/** A JSON response in which an iterator, at any depth of maps and iterators, stands for a list. */
export function jsonStream(value: unknown): Response {
  return new Response(ReadableStream.from(inChunks(jsonPieces(value))), {
    headers: { ...API_HEADERS, "content-type": "application/json" },
  });
}

function* framed(events: Iterable<unknown>): Generator<string> {
  for (const event of events) yield `data: ${JSON.stringify(event)}\n\n`;
}

function* jsonPieces(value: unknown): Generator<string> {
  let separator = "";
  if (value instanceof Iterator) {
    yield "[";
    for (const item of value) {
      yield separator;
      yield* jsonPieces(item);
      separator = ",";
    }
    yield "]";
  } else if (
    isMap(value) && Object.values<unknown>(value).some((item) => item instanceof Iterator)
  ) {
    yield "{";
    for (const [key, item] of Object.entries(value).filter(([, item]) => item !== undefined)) {
      yield `${separator}${JSON.stringify(key)}:`;
      yield* jsonPieces(item);
      separator = ",";
    }
    yield "}";
  } else yield JSON.stringify(value);
}

/** Text as bytes, letting other work run between chunks. */
export async function* inChunks(pieces: Iterable<string>): AsyncGenerator<Uint8Array> {
  const [pause, encoder] = [slicer(), new TextEncoder()];
  let text = "";
  for (const piece of pieces) {
    if ((text += piece).length < CHUNK_CHARACTERS) continue;
    yield encoder.encode(text);
    text = "";
    await pause();
  }
  if (text) yield encoder.encode(text);
}
