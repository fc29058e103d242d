import { checkServerIdentity } from "node:tls";
// @ts-types="@types/ws"
import { type ClientOptions, WebSocket } from "ws";
import {
  type Control,
  type Ending,
  readControl,
  RELAY_PROTOCOL,
  scrierApi,
} from "../contract/scrier.ts";
import { hostOf } from "../lib/address.ts";
import { PacedStream } from "../lib/paced_stream.ts";
import { refusal } from "./call.ts";
import { type Connection, parseServerUrl, unreachable } from "./transport.ts";

/** A remote session that has been attached to. */
export interface Attachment {
  stream: PacedStream;
  resize(cols: number, rows: number): void;
  /** Settles with the last message. `stream` may still hold bytes then, and ends after them. */
  ended: Promise<Ending>;
  close(): void;
}

/** Opens the WebSocket of a session that is ready. A refusal is thrown as a route's is. */
export function attach(
  { url, token, ca, serverName }: Connection,
  id: string,
): Promise<Attachment> {
  const base = parseServerUrl(url);
  const path = base.pathname.replace(/\/$/, "") +
    scrierApi.attachRemoteSession.path.replace("{id}", encodeURIComponent(id));
  const verify: typeof checkServerIdentity = (_, peer) =>
    checkServerIdentity(serverName ?? hostOf(base), peer);
  const socket = new WebSocket(`wss://${base.host}${path}`, RELAY_PROTOCOL, {
    headers: token ? { authorization: `Bearer ${token}` } : {},
    ca,
    // The types of ws have this wrong.
    checkServerIdentity: verify as unknown as ClientOptions["checkServerIdentity"],
    perMessageDeflate: false,
  });
  const send = (data: string | Uint8Array): void => {
    if (socket.readyState === WebSocket.OPEN) socket.send(data);
  };
  const tell = (message: Control): void => send(JSON.stringify(message));
  const stream = new PacedStream({
    data: send,
    taken: (bytes) => tell({ type: "taken", bytes }),
    end: () => tell({ type: "end" }),
  });
  const ended = Promise.withResolvers<Ending>();
  const end = (ending: Ending): void => {
    stream.heardEnd();
    ended.resolve(ending);
  };
  socket.on("message", (data: Uint8Array, binary) => {
    if (binary) return stream.heardData(data);
    const message = readControl(String(data));
    if (message?.type === "taken") stream.heardTaken(message.bytes);
    else if (message?.type === "end") stream.heardEnd();
    else if (message?.type === "closed") end(message);
  });
  socket.on("close", () => end({ reason: "the connection to the server was lost", failed: true }));

  return new Promise((resolve, reject) => {
    socket.on("error", (cause) => reject(unreachable(base, cause)));
    socket.on("unexpected-response", (request, response) => {
      refusal(response).then(reject, reject).finally(() => request.destroy());
    });
    socket.on("open", () =>
      resolve({
        stream,
        resize: (cols, rows) => tell({ type: "resize", cols, rows }),
        ended: ended.promise,
        close(): void {
          ended.resolve({ reason: "the client disconnected", failed: false });
          socket.close();
        },
      }));
  });
}
