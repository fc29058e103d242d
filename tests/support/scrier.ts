import { once } from "node:events";
import { createServer } from "node:net";
import { until } from "./mod.ts";

/** A TCP service on loopback, until disposed. */
export async function service(serve) {
  const sockets = new Set();
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    sockets.add(socket.on("error", () => {}));
    serve(socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    port: server.address().port,
    [Symbol.dispose]() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

/** Waits until a session is ready or has ended. */
export function settled(api, { session_id: id }) {
  return until("the session is set up", async () => {
    const session = await api.remoteSessionStatus({ id });
    return ["ready", "error"].includes(session.status) && session;
  });
}

export function ended(api, { session_id: id }) {
  return until("the session ends", async () => {
    const session = await api.remoteSessionStatus({ id });
    return session.ended_at && session;
  });
}
