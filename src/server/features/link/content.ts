import { Readable } from "node:stream";
import { fromBinary } from "@bufbuild/protobuf";
import { encode } from "../../../contract/agent_service.ts";
import { ContentChunkSchema, ContentRequestSchema } from "../../../contract/gen/agent_pb.ts";
import { MusterError } from "../../../lib/errors.ts";
import { failCall, type StreamingCall } from "../../platform/grpc_host.ts";
import type { Envoy } from "../envoys/mod.ts";

/** Gives the content with a digest, in pieces, if this envoy may have it. */
export type ContentSource = (envoy: Envoy, sha256: string) => Iterable<Uint8Array> | undefined;

/** Streams one file to an envoy, no faster than it reads. */
export function sendContent(
  call: StreamingCall,
  envoy: Envoy,
  sources: readonly ContentSource[],
): void {
  const { sha256 } = fromBinary(ContentRequestSchema, call.request);
  const chunks = sources.values().map((source) => source(envoy, sha256)).find(Boolean);
  if (!chunks) throw new MusterError("forbidden", "this envoy's policy names no such file");

  function* messages(pieces: Iterable<Uint8Array>): Generator<Uint8Array> {
    for (const data of pieces) {
      if (envoy.revokedAt !== null) throw new Error("revoked");
      yield encode(ContentChunkSchema, { data });
    }
  }
  const stream = Readable.from(messages(chunks), { highWaterMark: 1 });
  stream.on(
    "error",
    () => failCall(call, new MusterError("unavailable", "the file was cut short")),
  );
  call.on("cancelled", () => stream.destroy());
  stream.pipe(call);
}
