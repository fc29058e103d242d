import { isDeepStrictEqual } from "node:util";
import { type Directives, directivesNotice } from "../contract/envoys.ts";
import type { Clock } from "../lib/clock.ts";
import { MINUTE } from "../lib/duration.ts";
import { describeError } from "../lib/errors.ts";
import type { Log } from "../lib/log.ts";
import type { Link } from "./link/link.ts";
import type { StateFolder } from "./state/folder.ts";
import { DEFAULT_DIRECTIVES, type Hold, holdOf } from "./state/holds.ts";

interface Deps {
  state: StateFolder;
  clock: Clock;
  log: Log;
}

/** What the server last told this envoy, and when. Both outlast a restart. */
export class Contact {
  directives: Directives;
  /** Why there is no stream. */
  problem = "";
  #answeredAt: number;
  #savedAt: number;
  #answering = false;

  constructor(private readonly deps: Deps) {
    this.directives = deps.state.directives.readIfSound() ?? DEFAULT_DIRECTIVES;
    this.#answeredAt = this.#savedAt = deps.state.lastContact.readIfSound() ?? 0;
  }

  /** `changed` gets the directives as they were, whenever they or the contact have changed. */
  follow(link: Link, changed: (before: Directives) => void): void {
    link.onNotice(directivesNotice, (directives) => {
      const before = this.directives;
      if (isDeepStrictEqual(before, directives)) return;
      this.directives = directives;
      changed(before);
      this.deps.state.directives.write(directives);
    });
    link.on("answered", () => {
      this.#answeredAt = this.deps.clock();
      const lag = Math.min(10 * MINUTE, this.directives.policyMaxAgeMs / 20 || Infinity);
      if (Math.abs(this.#answeredAt - this.#savedAt) > lag) this.save();
      if (this.#answering) return;
      [this.#answering, this.problem] = [true, ""];
      changed(this.directives);
    });
    link.on("lost", (reason) => {
      [this.#answering, this.problem] = [false, describeError(reason)];
      this.save();
      changed(this.directives);
    });
  }

  /** Why the envoy must change nothing now, if there is a reason. */
  hold(): Hold | undefined {
    const lastContact = this.#answering || this.#answeredAt === 0 ? undefined : this.#answeredAt;
    const { state, clock } = this.deps;
    return holdOf(state, { directives: this.directives, lastContact, now: clock() });
  }

  save(): void {
    if (this.#savedAt === this.#answeredAt) return;
    this.#savedAt = this.#answeredAt;
    try {
      this.deps.state.lastContact.write(this.#answeredAt);
    } catch (error) {
      this.deps.log.warn("could not note when the server last answered", { error });
    }
  }
}
