import { once } from "node:events";
import { createServer, type Server, type Socket } from "node:net";
import { setImmediate } from "node:timers";
import { nextTurn } from "../../lib/timers.ts";

/** Each goes on to cost a few milliseconds, in its handshake and its first messages. */
const PER_TURN = 4;
/** The kernel lowers this to its own `somaxconn`. */
const BACKLOG = 65_535;

/**
 * Listens, and hands on a few connections in each turn of the event loop. When a whole fleet dials
 * at once, the rest wait before their handshake, and requests and check-ins keep their pace.
 */
export async function listenPaced(
  { host, port }: { host: string; port: number },
  serve: (socket: Socket) => void,
): Promise<Server> {
  const waiting: Socket[] = [];
  const handOn = (): void => {
    for (const socket of waiting.splice(0, PER_TURN)) {
      if (server.listening && !socket.destroyed) serve(socket);
      else socket.destroy();
    }
    if (waiting.length > 0) void nextTurn().then(handOn);
  };
  const server = createServer({ pauseOnConnect: true, noDelay: true }, (socket) => {
    socket.on("error", () => {});
    if (waiting.push(socket) === 1) setImmediate(handOn);
  });
  await once(server.listen({ host, port, backlog: BACKLOG }), "listening");
  // Running out of descriptors fails one accept, and must not end the server.
  return server.on("error", () => {});
}
