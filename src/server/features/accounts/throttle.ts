import ipaddr from "ipaddr.js";
import type { Clock } from "../../../lib/clock.ts";
import { MINUTE, SECOND } from "../../../lib/duration.ts";
import { MusterError } from "../../../lib/errors.ts";

/** Failures a minute. */
const FOR_ACCOUNT = 10;
const FOR_ADDRESS = 60;

/** Says that an attempt did not fail after all. */
export type Pardon = () => void;

/**
 * Limits guessing. An attempt counts as failed from its start, so a burst sent at once gets no more
 * guesses than a patient caller. Names are counted whether or not they exist.
 */
export class Throttle {
  readonly #failures = new Map<string, number[]>();

  constructor(private readonly clock: Clock) {}

  /** Throws a 429 when there is no guess left at a password. */
  password(username: string, source: string): Pardon {
    const from = neighbourhood(source);
    return this.#attempt({
      [`account ${from} ${username.toLowerCase()}`]: FOR_ACCOUNT,
      [`address ${from}`]: FOR_ADDRESS,
    });
  }

  /** A code has few digits, so guesses at it count together from wherever they come. */
  code(userId: string): Pardon {
    return this.#attempt({ [`code ${userId}`]: FOR_ACCOUNT });
  }

  /** Frees the memory of failures that no longer count. */
  sweep(): void {
    for (const key of this.#failures.keys()) {
      if (this.#recent(key).length === 0) this.#failures.delete(key);
    }
  }

  #attempt(limits: Record<string, number>): Pardon {
    const now = this.clock();
    for (const [key, limit] of Object.entries(limits)) {
      const recent = this.#recent(key);
      if (recent.length < limit) continue;
      const seconds = Math.ceil((recent[0]! + MINUTE - now) / SECOND);
      throw new MusterError("overloaded", `too many failed attempts: at most ${limit} a minute`, {
        hint: `Try again in ${seconds}s.`,
        fields: { retry_after: seconds },
      });
    }
    const keys = Object.keys(limits);
    for (const key of keys) this.#failures.set(key, [...this.#recent(key), now]);
    return () => {
      for (const times of keys.map((key) => this.#failures.get(key) ?? [])) {
        if (times.includes(now)) times.splice(times.indexOf(now), 1);
      }
    };
  }

  #recent(key: string): number[] {
    return this.#failures.get(key)?.filter((time) => this.clock() - time < MINUTE) ?? [];
  }
}

/** Whoever has one IPv6 address has the whole /64. */
function neighbourhood(source: string): string {
  return ipaddr.IPv6.isValid(source) ? ipaddr.IPv6.parse(source).parts.slice(0, 4).join() : source;
}
