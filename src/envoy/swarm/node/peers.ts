import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { connect, createServer, type TLSSocket } from "node:tls";
import { z } from "zod/v4";
import { type Peer, peer, PEER_NAME } from "../../../contract/swarm.ts";
import { type Address, isWildcardHost, parseAddress } from "../../../lib/address.ts";
import { MINUTE, SECOND } from "../../../lib/duration.ts";
import { describeError, errorCode, MusterError } from "../../../lib/errors.ts";
import { JsonFile } from "../../../lib/json_file.ts";
import { publicKeyHex } from "../../../lib/signing.ts";
import { type Callee, Line, Pool, type Service } from "../../../swarm/rpc.ts";
import type { Start } from "../verbs.ts";
import type { ServerLine } from "./server_line.ts";

const HANDSHAKE_MS = 10 * SECOND;
const SILENCE_MS = 2 * MINUTE;
const MOST_CONNECTIONS = 512;

/** The other nodes, as the server last listed them. Only these keys are spoken to, or heard. */
export class Peers {
  readonly #file = new JsonFile(
    "peers.json",
    z.object({ version: z.string(), peers: z.array(peer) }),
  );
  #version: string;
  #byId = new Map<string, Peer>();
  #keys = new Set<string>();
  readonly #pools = new Map<string, { peer: Peer; pool: Pool }>();
  readonly #callers = new Map<TLSSocket, string>();

  constructor(private readonly envoyId: string, private readonly tls: Start["tls"]) {
    const kept = this.#file.readIfSound();
    this.#version = kept?.version ?? "";
    this.#take(kept?.peers ?? []);
  }

  get version(): string {
    return this.#version;
  }

  /** Without this node. */
  all(): Peer[] {
    return [...this.#byId.values()].filter(({ envoy_id }) => envoy_id !== this.envoyId);
  }

  /** Those of some envoys that are peers now. */
  among(ids: readonly string[]): Peer[] {
    return [...new Set(ids)].flatMap((id) => id !== this.envoyId && this.#byId.get(id) || []);
  }

  /** The peer that is calling with a key. */
  withKey(key: string): Peer {
    const found = this.#byId.values().find((own) => own.key === key);
    if (found) return found;
    throw new MusterError("forbidden", "that key is no longer in the swarm");
  }

  line(peer: Peer): Callee {
    const known = this.#pools.get(peer.envoy_id) ??
      { peer, pool: new Pool(() => this.#dial(peer)) };
    this.#pools.set(peer.envoy_id, known);
    return known.pool;
  }

  async refresh(server: ServerLine): Promise<void> {
    const since = this.#version;
    const { version, whole, peers, gone } = await server.ask(
      (api, signal) => api.swarmPeers({ since, signal }),
      MINUTE,
    );
    const left = new Set(gone);
    const kept = whole
      ? []
      : [...this.#byId.values()].filter(({ envoy_id }) => !left.has(envoy_id));
    this.#take([...kept, ...peers]);
    this.#version = version;
    this.#file.write({ version, peers: [...this.#byId.values()] });
  }

  /** Gives the port. */
  async listen({ host, port }: Address, service: Service<{ key: string }>): Promise<number> {
    const options = { requestCert: true, rejectUnauthorized: true, handshakeTimeout: HANDSHAKE_MS };
    const server = createServer({ ...this.tls, ...options, noDelay: true }, (socket) => {
      const key = keyOf(socket.on("error", () => {}));
      if (!key || !this.#keys.has(key)) return void socket.destroy();
      this.#callers.set(socket, key);
      socket.on("close", () => this.#callers.delete(socket));
      socket.setTimeout(SILENCE_MS, () => socket.destroy());
      service.serve(socket, { key });
    });
    server.maxConnections = MOST_CONNECTIONS;
    const bind = (host: string): Promise<unknown> =>
      once(server.listen({ host, port }), "listening");
    if (host) await bind(host);
    else {
      await bind("::").catch((error) => {
        if (errorCode(error) === "EADDRINUSE") throw error;
        return bind("0.0.0.0");
      });
    }
    server.on("error", () => {}).on("tlsClientError", (_error, socket) => socket.destroy());
    return (server.address() as AddressInfo).port;
  }

  /** Ends every connection with a peer that has been revoked, or has moved. */
  #take(peers: Peer[]): void {
    this.#byId = new Map(peers.map((own) => [own.envoy_id, own]));
    this.#keys = new Set(this.#byId.values().map(({ key }) => key));
    for (const [socket, key] of this.#callers) if (!this.#keys.has(key)) socket.destroy();
    for (const [id, { peer, pool }] of this.#pools) {
      const now = this.#byId.get(id);
      if (now?.key === peer.key && now.address === peer.address) continue;
      pool[Symbol.dispose]();
      this.#pools.delete(id);
    }
  }

  async #dial({ hostname, address, key }: Peer): Promise<Line> {
    const socket = connect({ ...parseAddress(address)!, ...this.tls, servername: PEER_NAME });
    socket.on("error", () => {}).setNoDelay(true);
    try {
      await once(socket, "secureConnect", { signal: AbortSignal.timeout(HANDSHAKE_MS) });
      if (keyOf(socket) !== key) throw new Error("it has another key than the one pinned for it");
      return new Line(socket, hostname);
    } catch (error) {
      socket.destroy();
      const message = `cannot reach ${hostname} at ${address}: ${describeError(error)}`;
      throw new MusterError("unavailable", message);
    }
  }
}

/** The host that peers should dial, where listening says which. */
export function advertisedHost({ host }: Address): string | null {
  return !host || isWildcardHost(host) ? null : host;
}

function keyOf(socket: TLSSocket): string | undefined {
  const raw = socket.getPeerCertificate()?.raw;
  return raw && publicKeyHex(new X509Certificate(raw).publicKey);
}
