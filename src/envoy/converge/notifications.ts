import { bareId } from "../../policy/policy.ts";

/** The resources that are owed a notification, by id. */
export class Notifications {
  readonly #owed: Set<string>;

  /** `save` is called with the whole list before any change to it counts. */
  constructor(owed: Iterable<string> = [], private readonly save?: (owed: string[]) => void) {
    this.#owed = new Set(owed);
  }

  /** The same debts, in a list that is saved nowhere. */
  copy(): Notifications {
    return new Notifications(this.#owed);
  }

  has(id: string): boolean {
    return this.#owed.has(id);
  }

  /** Gives those of `ids` that were not owed one already. */
  owe(ids: readonly string[]): string[] {
    const added = ids.filter((id) => !this.#owed.has(id));
    if (added.length > 0) this.save?.([...this.#owed, ...added]);
    for (const id of added) this.#owed.add(id);
    return added;
  }

  settle(ids: readonly string[]): void {
    if (!ids.some((id) => this.#owed.has(id))) return;
    this.save?.([...this.#owed].filter((id) => !ids.includes(id)));
    for (const id of ids) this.#owed.delete(id);
  }

  /** Forgets resources that have left the policy. An instance stays while its list cannot be made. */
  keepOnly(ids: ReadonlySet<string>): void {
    this.settle([...this.#owed].filter((id) => !ids.has(id) && !ids.has(bareId(id))));
  }
}
