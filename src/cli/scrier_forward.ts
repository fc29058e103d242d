import { once } from "node:events";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import type { Attachment } from "../client/relay.ts";
import { openSession } from "../client/remote_session.ts";
import type { Ending } from "../contract/scrier.ts";
import { describeError, MusterError } from "../lib/errors.ts";
import { shutdownSignal, untilAborted } from "../lib/shutdown.ts";
import { paint, print, remark } from "../lib/terminal.ts";
import { findConnection } from "./server_access.ts";

interface Options {
  protocol: "rdp" | "vnc";
  port?: number;
  listen?: number;
}

/** Each connection is a session of its own, since an RDP client makes several. */
export async function forward(host: string, { protocol, port, listen }: Options): Promise<void> {
  const connection = findConnection();
  const open = (): ReturnType<typeof openSession> =>
    openSession(connection, { envoy_id: host, protocol, port, client: "cli" });
  // A desktop client would show a refusal only as a closed connection.
  const trial = await open();
  trial.close();

  const { listener, port: local } = await listenLocally(listen ?? 0, (socket) => {
    open().then((attachment) => joinSocket(socket, attachment)).then(
      ({ failed, reason }) => failed && remark(paint("yellow", "ended: "), reason),
      (error) => {
        socket.destroy();
        remark(paint("red", "error: "), describeError(error));
      },
    );
  });
  const stopping = shutdownSignal();
  print(`127.0.0.1:${local}`);
  remark(`That leads to ${trial.session.hostname}:${trial.session.port}. Ctrl-C stops it.`);
  await untilAborted(stopping);
  listener.close();
  Deno.exit(0);
}

export async function listenLocally(
  port: number,
  serve: (socket: Socket) => void,
): Promise<{ listener: Server; port: number }> {
  const listener = createServer(
    { noDelay: true, allowHalfOpen: true },
    (socket) => serve(socket.on("error", () => {})),
  );
  await once(listener.listen({ host: "127.0.0.1", port }), "listening").catch((cause) => {
    throw new MusterError("conflict", `cannot listen on port ${port}: ${describeError(cause)}`);
  });
  return { listener, port: (listener.address() as AddressInfo).port };
}

export function joinSocket(socket: Socket, { stream, ended, close }: Attachment): Promise<Ending> {
  socket.pipe(stream).pipe(socket);
  const leave = (): void => {
    if (stream.writableFinished) close();
    else stream.end(close);
  };
  if (socket.destroyed) leave();
  else socket.on("close", leave);
  return ended.finally(() => socket.unpipe(stream).resume());
}
