import { isDeepStrictEqual } from "node:util";
import { z } from "zod/v4";
import type { JsonFile } from "../../lib/json_file.ts";
import type { HeldPolicy } from "../policy_keeper.ts";
import type { StateFolder } from "../state/folder.ts";
import type { Notifications } from "./notifications.ts";
import type { Plan } from "./plan.ts";

type Counts = Record<string, number>;

/** Kept among the counts, under a name that is no secret's path. */
const ERA = "";

/** How often each secret had rotated when this host last ran, which outlasts a restart. */
export class Rotations {
  readonly #file: JsonFile<Counts>;
  #seen: Counts;

  constructor(state: StateFolder) {
    this.#file = state.file("rotations.json", z.record(z.string(), z.number()));
    this.#seen = this.#file.readIfSound() ?? {};
  }

  /**
   * Owes a notification to whatever watches a secret that has rotated since. A new one has not, and
   * nor has one that another bolt now counts.
   */
  notify({ steps }: Plan, { inputs, era }: HeldPolicy, notifications: Notifications): void {
    const now: Counts = { ...inputs.rotations, ...era ? { [ERA]: era } : {} };
    if (isDeepStrictEqual(now, this.#seen)) return;
    const rotated = (path: string): boolean =>
      this.#seen[ERA] === now[ERA] && Object.hasOwn(this.#seen, path) &&
      this.#seen[path] !== now[path];
    notifications.owe(
      steps.filter(({ resource }) => resource.watch_secret?.some(rotated)).map(({ id }) => id),
    );
    this.#file.write(now);
    this.#seen = now;
  }
}
