import { once } from "node:events";
import { connect, createServer, type Server, type Socket } from "node:net";

/** Passes TCP from one loopback address to another, and can cut or stall it as a network would. */
export class FaultyProxy implements AsyncDisposable {
  readonly #sockets = new Set<Socket>();
  readonly #servers: Server[] = [];
  #stalled = false;

  static async between(front: string, back: string, ports: number[]): Promise<FaultyProxy> {
    const proxy = new FaultyProxy();
    for (const port of ports) {
      const server = createServer((near) => {
        const far = connect(port, back);
        proxy.#pass(near, far);
        proxy.#pass(far, near);
      });
      proxy.#servers.push(server);
      await once(server.listen(port, front), "listening");
    }
    return proxy;
  }

  /** Resets every connection. */
  cut(): void {
    for (const socket of this.#sockets) socket.destroy();
  }

  /** While this is set nothing passes, and neither end is told. */
  set stalled(stalled: boolean) {
    this.#stalled = stalled;
    for (const socket of this.#sockets) socket[stalled ? "pause" : "resume"]();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.cut();
    await Promise.all(this.#servers.map((server) => once(server.close(), "close")));
  }

  #pass(from: Socket, to: Socket): void {
    this.#sockets.add(from.setNoDelay());
    from.on("data", (bytes) => to.write(bytes)).on("error", () => {}).on("close", () => {
      this.#sockets.delete(from);
      to.destroy();
    });
    if (this.#stalled) from.pause();
  }
}
