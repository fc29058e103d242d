import type { Counters } from "../../../../contract/spanner_exchange.ts";
import type { Clock } from "../../../../lib/clock.ts";
import { describeError } from "../../../../lib/errors.ts";
import type { Log } from "../../../../lib/log.ts";
import { settlesWithin } from "../../../../lib/timers.ts";
import { type Gossip, PROMPT_MS } from "../gossip/gossip.ts";
import type { Membership } from "../roster/membership.ts";
import type { Bolt } from "../roster/roster.ts";

type Standing = NonNullable<Counters["stacks"]>;

interface Deps {
  membership: Membership;
  gossip: Gossip;
  /** Takes what a bolt has, and this one lacks. */
  download(bolt: Bolt): Promise<void>;
  /** Called after each attempt. */
  ended(): void;
  clock: Clock;
  log: Log;
}

/** Decides when each other bolt is asked for its history of the shared stacks. */
export class Fetcher {
  /** By bolt: the history that it had when last asked. */
  readonly #asked = new Map<string, { history: string; at: number; failed: boolean }>();
  /** By bolt: why its history could not be fetched, although it answers. */
  readonly #problems = new Map<string, string>();
  readonly #underWay = new Map<string, Promise<void>>();

  constructor(private readonly deps: Deps) {}

  /** What a bolt last said of its stacks. */
  standingOf(bolt: Bolt): Counters["stacks"] | undefined {
    return this.deps.gossip.contactOf(bolt).counters?.value.stacks;
  }

  /** Asks those that have another history, once for each. A failure is tried again after a while. */
  askDiffering(ours: Standing, againMs: number): void {
    const { membership, clock } = this.deps;
    for (const bolt of membership.others) {
      const [theirs, last] = [this.standingOf(bolt), this.#asked.get(bolt.pubkey)];
      if (theirs?.project !== ours.project || theirs.history === ours.history) continue;
      const due = last?.history !== theirs.history || last.failed && clock() - last.at > againMs;
      if (due) void this.#ask(bolt, theirs.history);
    }
  }

  /** Asks all that answer and have the project, and waits as long as an operator would. */
  async askAll(project: string): Promise<void> {
    const { membership, gossip } = this.deps;
    const holders = membership.others.filter((bolt) =>
      !gossip.contactOf(bolt).problem && this.standingOf(bolt)?.project === project
    );
    await settlesWithin(Promise.all(holders.map((bolt) => this.#ask(bolt, ""))), PROMPT_MS);
  }

  /** It counts only while a bolt has another history, since only then is it asked again. */
  problemFor(history: string): string {
    return this.deps.membership.others
      .filter((bolt) => this.standingOf(bolt)?.history !== history)
      .map(({ pubkey }) => this.#problems.get(pubkey)).find(Boolean) ?? "";
  }

  async settled(): Promise<void> {
    await Promise.all(this.#underWay.values());
  }

  /** It never throws. */
  #ask(bolt: Bolt, history: string): Promise<void> {
    const { gossip, download, ended, clock, log } = this.deps;
    const { pubkey, bolt_id } = bolt;
    const ask = async (): Promise<void> => {
      const attempt = { history, at: clock(), failed: false };
      this.#asked.set(pubkey, attempt);
      try {
        await download(bolt);
        this.#problems.delete(pubkey);
      } catch (error) {
        attempt.failed = true;
        log.warn("could not fetch the shared stacks", { bolt: bolt_id, error });
        // A bolt that does not answer at all is shown as stale already.
        await gossip.refresh(bolt, { countersOnly: true });
        if (!gossip.contactOf(bolt).problem) this.#problems.set(pubkey, describeError(error));
      }
      this.#underWay.delete(pubkey);
      ended();
    };
    if (!this.#underWay.has(pubkey)) this.#underWay.set(pubkey, ask());
    return this.#underWay.get(pubkey)!;
  }
}
