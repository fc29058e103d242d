/**
 * An HTTP server on loopback that records each request. `answer` may be replaced at any time, and
 * `hang` is an answer that comes only when the caller has left.
 */
export function standIn(answer = () => Response.json({}), tls = {}) {
  const closing = Promise.withResolvers();
  const options = { hostname: "127.0.0.1", port: 0, onListen() {}, ...tls };
  const server = Deno.serve(options, async (request) => {
    const { pathname, search } = new URL(request.url);
    const text = await request.text();
    const headers = Object.fromEntries(request.headers);
    const json = headers["content-type"] === "application/json" ? attempt(text) : undefined;
    const seen = { path: pathname + search, headers, text, json, left: false };
    own.requests.push(seen);
    return own.answer(seen);
  });
  const own = {
    url: `${tls.cert ? "https" : "http"}://127.0.0.1:${server.addr.port}`,
    requests: [],
    answer,
    /** Begins a body with `start`, and never ends it. */
    hang(seen, start = " ", headers = {}) {
      const body = new ReadableStream({
        start(stream) {
          stream.enqueue(new TextEncoder().encode(start));
          closing.promise.then(() => seen.left || stream.close());
        },
        cancel: () => void (seen.left = true),
      });
      return new Response(body, { headers });
    },
    async [Symbol.asyncDispose]() {
      closing.resolve();
      await server.shutdown();
    },
  };
  return own;
}

function attempt(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
