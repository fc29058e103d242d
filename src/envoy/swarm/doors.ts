import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer, type Server, type Socket } from "node:net";
import { join } from "node:path";
import type { Caller } from "./verbs.ts";

const MOST_CONNECTIONS = 128;

/** Beside the state folder, which users cannot enter. */
export function doorsFolder(stateFolder: string): string {
  return `${stateFolder}.run`;
}

export function doorName(uid: number | undefined): string {
  return `${uid ?? "anyone"}.sock`;
}

/** For each user, or with `undefined` for anyone at all, who the node is told that they are. */
export type Guests = Map<number | undefined, Caller>;

/**
 * A socket for each user, which only they can open: that is how the node knows who is asking. The
 * envoy passes the bytes on, and reads none of them.
 */
export class Doors implements Disposable {
  readonly #open = new Map<
    number | undefined,
    { as: string; server: Server; sockets: Set<Socket> }
  >();

  constructor(
    private readonly folder: string,
    private readonly connect: (caller: Caller) => Promise<Socket>,
  ) {
    rmSync(folder, { recursive: true, force: true });
    Deno.mkdirSync(join(folder, "new"), { recursive: true, mode: 0o700 });
    Deno.chmodSync(folder, 0o755);
  }

  /** A user whose grants have changed loses the connections that they have. */
  async admit(guests: Guests): Promise<void> {
    for (const [uid, { as }] of this.#open) {
      if (JSON.stringify(guests.get(uid)) !== as) this.#close(uid);
    }
    for (const [uid, caller] of guests) if (!this.#open.has(uid)) await this.#listen(uid, caller);
  }

  [Symbol.dispose](): void {
    for (const uid of this.#open.keys()) this.#close(uid);
    rmSync(this.folder, { recursive: true, force: true });
  }

  async #listen(uid: number | undefined, caller: Caller): Promise<void> {
    const sockets = new Set<Socket>();
    const server = createServer({ pauseOnConnect: true }, async (outer) => {
      sockets.add(outer.on("error", () => {}).on("close", () => sockets.delete(outer)));
      const inner = await this.connect(caller).catch(() => undefined);
      if (!inner || outer.destroyed) return [inner, outer].forEach((own) => own?.destroy());
      outer.on("close", () => inner.destroy()).pipe(inner);
      inner.on("close", () => outer.destroy()).pipe(outer);
    });
    server.maxConnections = MOST_CONNECTIONS;
    // It is made where nobody can reach it, until it has its owner and its mode.
    const hidden = join(this.folder, "new", doorName(uid));
    await once(server.listen(hidden), "listening");
    this.#open.set(uid, {
      as: JSON.stringify(caller),
      server: server.on("error", () => {}),
      sockets,
    });
    if (uid !== undefined) Deno.chownSync(hidden, uid, null);
    Deno.chmodSync(hidden, uid === undefined ? 0o666 : 0o600);
    Deno.renameSync(hidden, join(this.folder, doorName(uid)));
  }

  #close(uid: number | undefined): void {
    const { server, sockets } = this.#open.get(uid)!;
    this.#open.delete(uid);
    rmSync(join(this.folder, doorName(uid)), { force: true });
    server.close();
    for (const socket of sockets) socket.destroy();
  }
}
