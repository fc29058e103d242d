import type { Buffer } from "node:buffer";
import { fromBinary, type MessageInitShape } from "@bufbuild/protobuf";
import { PacedStream } from "../lib/paced_stream.ts";
import { encode } from "./agent_service.ts";
import { type TunnelFrame, TunnelFrameSchema } from "./gen/agent_pb.ts";

type Kind = MessageInitShape<typeof TunnelFrameSchema>["kind"];

/** Either end of a `Tunnel` call. */
interface Call {
  writable: boolean;
  write(bytes: Buffer): unknown;
  on(event: "data", listener: (bytes: Buffer) => void): unknown;
}

export function sendFrame(call: Call, kind: Kind): void {
  if (call.writable) call.write(encode(TunnelFrameSchema, { kind }));
}

/** `undefined` for what is not a frame. */
export function readFrame(bytes: Buffer): TunnelFrame["kind"] | undefined {
  try {
    return fromBinary(TunnelFrameSchema, bytes).kind;
  } catch {
    return undefined;
  }
}

/** The bytes that a call carries. It is always read, so it never stalls the connection. */
export function tunnelOver(call: Call): PacedStream {
  const stream = new PacedStream({
    data: (value) => sendFrame(call, { case: "data", value }),
    taken: (value) => sendFrame(call, { case: "taken", value }),
    end: () => sendFrame(call, { case: "end", value: true }),
  });
  call.on("data", (bytes) => {
    const frame = readFrame(bytes);
    if (!frame) stream.destroy(new Error("a frame of the tunnel could not be read"));
    else if (frame.case === "data") stream.heardData(frame.value);
    else if (frame.case === "taken") stream.heardTaken(frame.value);
    else if (frame.case === "end") stream.heardEnd();
  });
  return stream;
}
