/** Finds the orders that an envoy has missed, when the bolt that gave it up is no longer there. */
import { movesApi } from "../../contract/moves.ts";
import { fromStored, type SignedDocument } from "../../contract/signed_document.ts";
import { MINUTE, SECOND } from "../../lib/duration.ts";
import type { Log } from "../../lib/log.ts";
import { backoff } from "../../lib/timers.ts";
import type { Credentials } from "../state/credentials.ts";

const ANSWER_MS = 5 * SECOND;
/** Seldom, since every envoy of a bolt that is merely down asks every other bolt. */
const AGAIN = { firstMs: 20 * SECOND, longestMs: 15 * MINUTE };

export class MoveInquiry {
  #rounds = 0;
  /** An envoy that has just started asks at once: it may have been away for any time. */
  #dueAt = 0;

  constructor(private readonly credentials: Credentials, private readonly log: Log) {}

  /** A stream has just ended, so its bolt was there until now. */
  wasConnected(): void {
    this.#rounds = 0;
    this.#putOff();
  }

  /** Asks the other bolts of the spanner, if it is time to, and follows what they have. */
  async askIfDue(stopping: AbortSignal): Promise<void> {
    const { credentials, log } = this;
    const { identity: { envoyId }, trust: { bolts = [] } } = credentials;
    if (bolts.length === 0 || performance.now() < this.#dueAt) return;
    const { call } = await import("../../client/call.ts");
    const signal = AbortSignal.any([stopping, AbortSignal.timeout(ANSWER_MS)]);
    const answers = await Promise.all(
      bolts.map(({ api: url, ca }) =>
        call({ url, ca }, movesApi.moveOrders, { envoy_id: envoyId, signal })
          .then((answer) => movesApi.moveOrders.response.parse(answer).orders)
          .catch(() => [])
      ),
    );
    const orders = answers.flat().sort((a, b) => b.serial - a.serial).map(fromStored);
    // Each is signed by the bolt that the one before it led to. The newest that holds is followed.
    const follow = (order: SignedDocument): boolean => {
      try {
        credentials.acceptMove(order);
        return true;
      } catch (error) {
        log.debug("passed over an order to move", { error });
        return false;
      }
    };
    while (orders.some((order) => order.serial > credentials.era && follow(order)));
    this.#putOff();
  }

  #putOff(): void {
    this.#dueAt = performance.now() + backoff(this.#rounds++, AGAIN);
  }
}
