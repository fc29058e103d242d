import { z } from "zod/v4";
import {
  UPDATE_DOCUMENT,
  type UpdateOrder,
  updateOrder,
  type UpdateOutcome,
  updateOutcome,
  updateOutcomeNotice,
} from "../../contract/releases.ts";
import { openDocument, type SignedDocument } from "../../contract/signed_document.ts";
import { sha256OfFile } from "../../lib/digest.ts";
import { SECOND } from "../../lib/duration.ts";
import { describeError } from "../../lib/errors.ts";
import type { JsonFile } from "../../lib/json_file.ts";
import type { Log } from "../../lib/log.ts";
import { SerialQueue } from "../../lib/serial_queue.ts";
import { clip } from "../../lib/text.ts";
import { sleep } from "../../lib/timers.ts";
import type { Agent } from "../agent.ts";
import type { StateFolder } from "../state/folder.ts";
import { Candidate, chooseRelease, ownExecutable } from "./candidate.ts";

const lastOrder = updateOutcome.extend({ serial: z.number() });
type Order = UpdateOrder & { serial: number };

/**
 * Replaces the envoy's executable when the server says so. The new build first runs in our stead
 * from beside it, so whatever goes wrong, a power cut included, leaves the old one in place.
 */
export class Updater {
  readonly #record: JsonFile<z.output<typeof lastOrder>>;
  readonly #queue = new SerialQueue();
  readonly #startedAt = Date.now();
  #ready: { order: Order; candidate: Candidate } | undefined;

  constructor(private readonly state: StateFolder, private readonly log: Log) {
    this.#record = state.file("update.json", lastOrder);
  }

  /** Takes an agent's orders. The signal aborts when it should stop, and make way for a trial. */
  follow(agent: Agent, stopping: AbortSignal): AbortSignal {
    const makeWay = new AbortController();
    agent.link.onDocument(UPDATE_DOCUMENT, (document) => {
      this.#queue.run(async () => {
        if (this.#ready || !await this.#prepare(agent, document)) return;
        await agent.untilIdle(stopping);
        makeWay.abort();
      }).catch((error) => this.log.error("ignored an order to update", { error }));
    });
    return makeWay.signal;
  }

  /** Call once the agent has stopped. Gives the executable, if it is now the new build. */
  async conclude(signal: AbortSignal): Promise<string | undefined> {
    if (!this.#ready) return undefined;
    const { order } = this.#ready;
    using candidate = this.#ready.candidate;
    this.#ready = undefined;
    // The order comes again at the next start.
    if (signal.aborted) return undefined;
    try {
      this.#note(order, "failed", "the envoy was stopped while it tried the new build");
      this.log.info("trying a new build");
      await candidate.prove({ stateDir: this.state.path, limitMs: order.trialMs, signal });
      candidate.install();
      this.#note(order, "updated", "");
      return candidate.executable;
    } catch (error) {
      this.log.error("going on with this build", { error });
      this.#note(order, "failed", describeError(error));
    }
  }

  /** Says whether there is now a build to try. Otherwise the server is told how the order ended. */
  async #prepare({ link, credentials }: Agent, document: SignedDocument): Promise<boolean> {
    const { identity: { envoyId }, trust } = credentials;
    const last = this.#record.readIfSound();
    const expected = { kind: UPDATE_DOCUMENT, envoyId, keys: trust.policy_keys };
    const { content } = openDocument(document, { ...expected, leastSerial: last?.serial ?? 0 });
    const order = { ...updateOrder.parse(content), serial: document.serial };
    const tell = (outcome: UpdateOutcome): false => {
      link.notify(updateOutcomeNotice, outcome);
      return false;
    };
    if (last?.id === order.id) return tell(last);
    const stream = link.streamEnded;
    let candidate: Candidate | undefined;
    try {
      const release = chooseRelease(order.releases, trust.release_keys);
      const executable = ownExecutable();
      const running = (await Deno.stat(executable)).ctime!.getTime() < this.#startedAt;
      if (running && await sha256OfFile(executable) === release.sha256) {
        return tell(this.#note(order, "updated", "it had that build already"));
      }
      candidate = new Candidate(executable, envoyId);
      await candidate.fetch(release, link.fetchContent(release.sha256));
      this.#ready = { order, candidate };
      return true;
    } catch (error) {
      candidate?.[Symbol.dispose]();
      // A download that broke with the stream is no failure: the next one brings the order again.
      await sleep(SECOND, stream);
      if (stream.aborted) return false;
      return tell(this.#note(order, "failed", describeError(error)));
    }
  }

  #note({ id, serial }: Order, status: UpdateOutcome["status"], why: string): UpdateOutcome {
    const outcome = { id, status, reason: clip(why, 1000) };
    try {
      this.#record.write({ ...outcome, serial });
    } catch (error) {
      this.log.warn("could not note how an update ended", { error });
    }
    return outcome;
  }
}
