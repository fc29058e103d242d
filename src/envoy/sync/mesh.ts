import type { FolderKind, Kin } from "../../contract/swarm_sync.ts";
import { SECOND } from "../../lib/duration.ts";
import { describeError, hasStatus, MusterError, STATUS } from "../../lib/errors.ts";
import { backoff, sleep } from "../../lib/timers.ts";
import type { Callee, Verb } from "../../swarm/rpc.ts";
import { forKeepers } from "../swarm/folder_verbs.ts";
import type { SyncedFolder } from "./engine/folder.ts";
import { Follower, type Peer } from "./engine/follower.ts";
import { fromAfar, LONGEST_WAIT_MS } from "./verbs.ts";

const RETRY = { firstMs: SECOND / 2, longestMs: 5 * SECOND };

interface Followed {
  kin: Kin;
  follower: Follower;
  problem: string;
  stop: AbortController;
}

/** Follows a folder's copies on the user's other hosts, with one question held open at each. */
export class Mesh {
  readonly #followed = new Map<string, Followed>();

  constructor(
    private readonly node: Callee,
    private readonly kind: FolderKind,
    private readonly folder: SyncedFolder,
  ) {}

  get busy(): boolean {
    return this.#followed.values().some(({ follower }) => follower.busy);
  }

  peers(): { hostname: string; user: string; problem: string }[] {
    return [...this.#followed.values()]
      .map(({ kin: { hostname, user }, problem }) => ({ hostname, user, problem }));
  }

  follow(all: readonly Kin[]): void {
    const wanted = new Map(
      all.filter(({ kinds }) => kinds.includes(this.kind))
        .map((own) => [`${own.envoy_id} ${own.user}`, own]),
    );
    for (const [key, { stop }] of this.#followed) {
      if (!wanted.has(key) && this.#followed.delete(key)) stop.abort();
    }
    for (const [key, kin] of wanted) {
      if (this.#followed.has(key)) continue;
      const stop = new AbortController();
      const follower = new Follower(this.#peerFor(kin, stop.signal));
      const followed = { kin, follower, problem: "it has not answered yet", stop };
      this.#followed.set(key, followed);
      void this.#keepUp(followed);
    }
  }

  async #keepUp(own: Followed): Promise<void> {
    const { follower, stop: { signal } } = own;
    for (let [failures, retries] = [0, 0]; !signal.aborted;) {
      try {
        retries = follower.failures > 0 ? retries + 1 : 0;
        const waitMs = retries > 0 ? SECOND * 2 ** retries : Infinity;
        await follower.pull(this.folder, own.problem ? 0 : Math.min(waitMs, LONGEST_WAIT_MS));
        [own.problem, failures] = ["", 0];
      } catch (error) {
        own.problem = describeError(error);
        await sleep(backoff(failures++, RETRY), signal);
      }
    }
  }

  #peerFor({ envoy_id, user, hostname }: Kin, signal: AbortSignal): Peer {
    const ask = async <Asked, Answer>(verb: Verb<Asked, Answer>, asked: Asked): Promise<Answer> => {
      const request = { envoy_id, user, kind: this.kind, verb: verb.name, asked };
      const { answer, bytes } = await this.node.call(forKeepers.ask, request, { signal })
        .catch((error) => {
          // Anything but a word on the file itself is a reason to come back later.
          if (hasStatus(error, STATUS.conflict)) throw error;
          throw new MusterError("unavailable", describeError(error));
        });
      const parsed = verb.answer.safeParse(bytes ? { bytes } : answer);
      if (parsed.success) return parsed.data;
      throw new MusterError("unavailable", `${hostname} gave an answer that cannot be read`);
    };
    return {
      since: (cursor, waitMs) => ask(fromAfar.since, { cursor, waitMs }),
      async *read({ path, content, size }, offset): AsyncGenerator<Uint8Array> {
        while (offset < size) {
          const { bytes } = await ask(fromAfar.read, { path, content, offset });
          if (bytes.length === 0) return;
          offset += bytes.length;
          yield bytes;
        }
      },
    };
  }
}
