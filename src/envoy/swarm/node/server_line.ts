import { type Methods, methodsFor } from "../../../client/methods.ts";
import { swarmApi } from "../../../contract/swarm.ts";
import { curatorApi } from "../../../contract/swarm_curator.ts";
import { poolqApi } from "../../../contract/swarm_poolq.ts";
import { puddleApi } from "../../../contract/swarm_puddle.ts";
import { SECOND } from "../../../lib/duration.ts";
import { describeError, hasStatus, MusterError, STATUS } from "../../../lib/errors.ts";
import type { Briefing } from "../verbs.ts";

const routes = { ...swarmApi, ...puddleApi, ...curatorApi, ...poolqApi };
const USUAL_MS = 10 * SECOND;

/** Whether a failure means only that the server cannot be asked now. */
export function isAway(error: unknown): boolean {
  return hasStatus(error, STATUS.unavailable);
}

/** The server's API, as a node calls it. */
export class ServerLine {
  #turn = 0;

  constructor(private readonly briefing: () => Briefing) {}

  /** Tries each of the server's addresses. Anything but a refusal on its merits becomes a 503. */
  async ask<T>(
    request: (api: Methods<typeof routes>, signal: AbortSignal) => Promise<T>,
    timeoutMs: number = USUAL_MS,
  ): Promise<T> {
    const { servers, orders } = this.briefing();
    const first = this.#turn;
    let failure: unknown;
    for (let step = 0; step < servers.length; step++) {
      const turn = (first + step) % servers.length;
      const api = methodsFor(routes, { ...servers[turn]!, token: orders.ticket });
      try {
        const answer = await request(api, AbortSignal.timeout(timeoutMs));
        this.#turn = turn;
        return answer;
      } catch (error) {
        // A server that has restarted knows no ticket until the envoy has connected again.
        const refused = error instanceof MusterError && error.status < STATUS.internal &&
          error.status !== STATUS.unauthenticated;
        if (refused) throw error;
        failure = error;
      }
    }
    throw new MusterError("unavailable", `the server cannot be asked: ${describeError(failure)}`);
  }

  /** Like {@link ask}, and gives nothing while the server is away. */
  async askIfThere<T>(...call: Parameters<typeof this.ask<T>>): Promise<T | undefined> {
    try {
      return await this.ask(...call);
    } catch (error) {
      if (!isAway(error)) throw error;
    }
  }
}
