import type { ResponseOf } from "../../../contract/route.ts";
import type { Peer, swarmApi } from "../../../contract/swarm.ts";
import { sha256 } from "../../../lib/digest.ts";

const MOST_CHANGES = 20_000;

/**
 * Who the peers are. Its version follows from its content alone, so after a restart a node that is
 * up to date fetches nothing, and otherwise only what has changed.
 */
export class Directory {
  readonly #peers = new Map<string, Peer>();
  #sum = 0n;
  /** Each change, with the version before it. */
  readonly #changes: { before: string; envoyId: string }[] = [];

  get version(): string {
    return this.#sum.toString(16);
  }

  get(envoyId: string): Peer | undefined {
    return this.#peers.get(envoyId);
  }

  /** Says whether that is a change. */
  set(envoyId: string, peer: Peer | undefined): boolean {
    const difference = weightOf(this.#peers.get(envoyId)) ^ weightOf(peer);
    if (difference === 0n) return false;
    if (this.#changes.push({ before: this.version, envoyId }) > MOST_CHANGES) this.#changes.shift();
    this.#sum ^= difference;
    if (peer) this.#peers.set(envoyId, peer);
    else this.#peers.delete(envoyId);
    return true;
  }

  since(held: string): ResponseOf<typeof swarmApi.swarmPeers> {
    const { version } = this;
    const at = held === version
      ? this.#changes.length
      : this.#changes.findLastIndex(({ before }) => before === held);
    if (at < 0) return { version, whole: true, peers: [...this.#peers.values()], gone: [] };
    const changed = [...new Set(this.#changes.slice(at).map(({ envoyId }) => envoyId))];
    return {
      version,
      whole: false,
      peers: changed.flatMap((id) => this.#peers.get(id) ?? []),
      gone: changed.filter((id) => !this.#peers.has(id)),
    };
  }
}

function weightOf(peer: Peer | undefined): bigint {
  return peer ? BigInt(`0x${sha256(JSON.stringify(peer)).slice(0, 32)}`) : 0n;
}
