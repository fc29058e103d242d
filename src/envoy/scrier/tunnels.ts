import type { Socket } from "node:net";
import type { TunnelOrder } from "../../contract/scrier_stream.ts";
import { sendFrame, tunnelOver } from "../../contract/scrier_tunnel.ts";
import { SECOND } from "../../lib/duration.ts";
import { MusterError } from "../../lib/errors.ts";
import { accountFor, LentKeys } from "./lent_keys.ts";
import { onLogin } from "./login_watch.ts";
import { dialLoopback, refuseImpostor } from "./loopback.ts";
import type { Deps } from "./mod.ts";

/** After a session's end, how long its last bytes may wait for the service to read them. */
const LINGER_MS = 5 * SECOND;

/** Joins ports on this host's loopback to calls on the envoy's own connection. */
export class Tunnels {
  readonly #keys: LentKeys;

  constructor(private readonly deps: Deps) {
    this.#keys = new LentKeys(deps);
    deps.stopping.addEventListener("abort", () => this.#keys.takeBackAll());
  }

  async open({ session, port, login }: TunnelOrder): Promise<void> {
    const account = login && await accountFor(login.user);
    const socket = await dialLoopback(port, { fromOwnAddress: login !== undefined });
    try {
      if (this.deps.stopping.aborted) throw new MusterError("unavailable", "the envoy is stopping");
      if (login && account) {
        refuseImpostor(port, account);
        this.#keys.lend({ session, account, key: login.key, from: socket.localAddress! });
        onLogin(socket, account, () => this.#keys.takeBack(session));
      }
      this.#join(session, socket);
    } catch (error) {
      socket.destroy();
      this.#keys.takeBack(session);
      throw error;
    }
    this.deps.log.info("opened a remote session", { session, port, user: login?.user });
  }

  keyUsed(session: string): void {
    this.#keys.takeBack(session);
  }

  #join(session: string, socket: Socket): void {
    const call = this.deps.link.tunnel();
    const tunnel = tunnelOver(call);
    sendFrame(call, { case: "session", value: session });
    socket.pipe(tunnel).pipe(socket);
    tunnel.on("error", () => call.cancel());
    // A reset is an end like any other: what was read before it is still delivered.
    socket.on("close", () => {
      this.#keys.takeBack(session);
      tunnel.resume();
      if (!tunnel.writableEnded) tunnel.end();
    });
    call.on("status", () => {
      this.#keys.takeBack(session);
      this.deps.log.info("closed a remote session", { session });
      socket.unpipe(tunnel).resume();
      tunnel.heardEnd();
      Deno.unrefTimer(Number(setTimeout(() => socket.destroy(), LINGER_MS)));
    });
  }
}
