import http2 from "node:http2";
import process from "node:process";

let guarded = false;

/**
 * When a peer says goodbye, Deno 2.9 frees the HTTP/2 session from inside nghttp2's own callback,
 * and nghttp2 then reads the freed memory, which at times aborts the process. This puts off the
 * end of every session until that callback has returned. Call it before any is opened.
 */
export function guardHttp2Sessions(): void {
  if (guarded) return;
  guarded = true;
  const { prototype } = Reflect.get(http2, "Http2Session") as { prototype: http2.Http2Session };
  const { destroy } = prototype;
  prototype.destroy = function (...args): void {
    process.nextTick(() => destroy.apply(this, args));
  };
}
